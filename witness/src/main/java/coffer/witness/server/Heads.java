package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Ecdsa;
import coffer.witness.Head;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import coffer.witness.store.Store;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Keeps the newest head of each member. */
record Heads(Store store, Members members, Ecdsa ecdsa, InstantSource clock) {
  private static final String HEAD = "head/";

  static String keyOf(String vault, String member) {
    return Members.rowsOf(vault) + HEAD + Members.name(member);
  }

  Wire.Heads read(String vault) throws IOException {
    long time = clock.millis(); // First: the answer holds all that was acknowledged by then.
    List<Wire.Held> heads = new ArrayList<>();
    List<Wire.LockState> locks = new ArrayList<>();
    String prefix = Members.rowsOf(vault);
    for (Map.Entry<String, String> row : store.list(prefix).entrySet()) {
      if (row.getKey().startsWith(prefix + HEAD)) {
        heads.add(Wire.JSON.fromJson(row.getValue(), Wire.Held.class));
      } else if (row.getKey().startsWith(prefix + Locks.LOCK)) {
        locks.add(Locks.stateOf(row.getValue()));
      }
    }
    return new Wire.Heads(time, heads, locks);
  }

  Wire.Posted post(String vault, Wire.Post request) throws WitnessException, IOException {
    Head.Signed signed = request.head();
    if (signed.text().getBytes(UTF_8).length > Wire.MAX_HEAD) {
      throw new WitnessException(Kind.TOO_LARGE);
    }
    // Anything else could grow sixfold when it is quoted, past what a client reads.
    if (signed.text().chars().anyMatch(c -> c < ' ' || c > '~')) {
      throw new WitnessException(Kind.BAD_REQUEST);
    }
    Head head = signed.read();
    if (!head.vault().equals(vault) || !signed.isBy(head.member(), ecdsa)) {
      throw new WitnessException(Kind.BAD_SIGNATURE);
    }
    String key = keyOf(vault, head.member());
    while (true) {
      String row = store.get(key);
      Wire.Held held = row == null ? null : Wire.JSON.fromJson(row, Wire.Held.class);
      if (held != null && held.head().text().equals(signed.text())) {
        return new Wire.Posted(held.received());
      }
      if (head.previous() != (held == null ? 0 : held.head().read().counter())) {
        throw new WitnessException(Kind.CONFLICT);
      }
      if (held == null) {
        members.admit(vault, head.member(), request.invite());
      }
      Wire.Held next = new Wire.Held(signed, clock.millis());
      if (store.swap(key, row, Wire.JSON.toJson(next))) {
        return new Wire.Posted(next.received());
      }
    }
  }
}
