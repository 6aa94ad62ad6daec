package coffer.witness.server;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import coffer.sgx.internal.Signatures;
import coffer.witness.Channels;
import coffer.witness.Crypto;
import coffer.witness.Head;
import coffer.witness.Hex;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.store.Store;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** What a witness is sent. Each input meets the same state: one vault, with one lock. */
public final class WitnessTargets {
  private static final String NONCE = "0".repeat(2 * Wire.NONCE_SIZE);
  private static final String TOKEN = "1".repeat(2 * Crypto.HASH_SIZE);
  private static final String VAULT = Tokens.address(Tokens.toRead(TOKEN));
  private static final Wire.Latch LATCH = new Wire.Latch(Tokens.shutBy(TOKEN), "ab".repeat(40));

  private record InMemory(NavigableMap<String, String> rows) implements Store {
    @Override
    public String get(String key) {
      return rows.get(key);
    }

    @Override
    public Map<String, String> list(String prefix) {
      return rows.subMap(prefix, Store.after(prefix));
    }

    @Override
    public long count(String prefix) {
      return list(prefix).size();
    }

    @Override
    public boolean swap(String key, String expected, String next) {
      boolean matches = Objects.equals(rows.get(key), expected);
      if (matches) {
        rows.put(key, next);
      }
      return matches;
    }

    @Override
    public void close() {}
  }

  private final WitnessKey key;
  private final KeyPair keys = Crypto.newKeyPair();
  private final String member = Crypto.encode(keys.getPublic());
  private final NavigableMap<String, String> start = new TreeMap<>();

  private WitnessTargets(Path work) throws IOException {
    Path file = Files.createDirectories(work.resolve("witness")).resolve("key");
    WitnessKey.create(file);
    key = WitnessKey.read(file);
  }

  public static List<Target> of(Path work) throws Exception {
    return new WitnessTargets(work).all();
  }

  private List<Target> all() throws Exception {
    Wire.NewLock lock = new Wire.NewLock(TOKEN, member, NONCE, TOKEN, LATCH);
    var _ = calls(start).answer("lock", json(Channels.seal(key.sealingKey, "lock", bytes(lock))));
    JsonObject state = new JsonObject();
    state.addProperty("note", "x".repeat(100));
    Head head = new Head(VAULT, member, 0, 1, state);
    return List.of(
        new Target(
            "witness-call",
            QUICK,
            List.of(bytes(new Wire.Read(NONCE, TOKEN)), bytes(post(json(head)))),
            input -> takes("post", text(input)) || takes("heads", text(input))),
        new Target(
            "witness-head",
            QUICK,
            List.of(bytes(head)),
            input -> takes("post", json(post(text(input))))),
        new Target(
            "witness-lock",
            2 * SLOW,
            List.of(
                bytes(lock),
                bytes(new Wire.Unlock(VAULT, member, NONCE, TOKEN, TOKEN)),
                bytes(new Wire.Renewal(VAULT, member, TOKEN, LATCH))),
            this::sealed));
  }

  private boolean sealed(byte[] inner) throws Exception {
    boolean taken = false;
    for (String call : List.of("lock", "unlock", "renew", "shut")) {
      taken |= takes(call, json(Channels.seal(key.sealingKey, call, inner)));
    }
    return taken;
  }

  /** Whatever it stores, every member has to be able to read. */
  private boolean takes(String call, String request) throws IOException {
    Calls calls = calls(new TreeMap<>(start));
    try {
      var _ = calls.answer(call, request);
    } catch (WitnessException _) {
      return false;
    }
    Wire.parse(json(calls.heads().read(VAULT)), Wire.Heads.class)
        .heads()
        .forEach(held -> held.head().read());
    return true;
  }

  private Calls calls(NavigableMap<String, String> rows) {
    Store store = new InMemory(rows);
    InstantSource clock = InstantSource.system();
    Members members = new Members(store, Limits.DEFAULT, clock);
    return new Calls(
        new Heads(store, members, Signatures::verify, clock),
        new Locks(store, members, key, clock),
        key,
        new Rates(Limits.VAULT_RATE, clock),
        clock);
  }

  private Wire.Post post(String head) {
    byte[] message = Head.message(Crypto.sha256(head.getBytes(UTF_8)));
    String signature = Hex.of(Crypto.sign(keys.getPrivate(), message));
    return new Wire.Post(NONCE, TOKEN, new Head.Signed(head, signature), null);
  }

  private static String text(byte[] input) {
    return new String(input, UTF_8);
  }

  private static String json(Record message) {
    return Wire.JSON.toJson(message);
  }

  private static byte[] bytes(Record message) {
    return json(message).getBytes(UTF_8);
  }
}
