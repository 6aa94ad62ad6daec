package coffer.heads;

import coffer.sgx.internal.Signatures;
import coffer.vault.Witness;
import coffer.witness.Crypto;
import coffer.witness.Head;
import coffer.witness.Wire;
import coffer.witness.server.Limits;
import coffer.witness.server.WitnessKey;
import coffer.witness.server.WitnessServer;
import coffer.witness.store.SqliteStore;
import coffer.witness.store.Store;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;

/** A real server on loopback that can be stopped, and the clock that it shares with devices. */
public final class TestWitness implements AutoCloseable {
  private final Path folder;
  private final ProxySelector proxies = ProxySelector.getDefault();
  private int port;
  private Store store;
  private WitnessServer server;
  private String url;

  public TestWitness(Path folder) throws IOException {
    this.folder = folder;
    start("first");
  }

  /** Each name has its own key and state, at the one address. */
  public void start(String name) throws IOException {
    start(name, Limits.DEFAULT);
  }

  public void start(String name, Limits limits) throws IOException {
    stop();
    Path own = Files.createDirectories(folder.resolve(name));
    WitnessKey.create(own.resolve("key"));
    store = new SqliteStore(own.resolve("witness.db"));
    server =
        new WitnessServer(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
            null,
            WitnessKey.read(own.resolve("key")),
            store,
            limits,
            Signatures::verify,
            () -> Contact.clock.instant(),
            _ -> {});
    url = server.url();
    port = URI.create(url).getPort();
  }

  /** As the proxy of this process, for a frozen vault, whose address is signed. */
  public void answerAtEveryAddress() {
    ProxySelector.setDefault(
        ProxySelector.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
  }

  public void stop() throws IOException {
    if (server != null) {
      server.close();
      store.close();
      server = null;
    }
  }

  public Witness.Address address() throws Exception {
    return Witness.Address.find(url, null);
  }

  public Map<String, String> backUp() throws IOException {
    return store.list("in/");
  }

  public void restore(Map<String, String> backup) throws IOException {
    for (Map.Entry<String, String> row : backup.entrySet()) {
      store.swap(row.getKey(), store.get(row.getKey()), row.getValue());
    }
  }

  /** Has each member's next head, signed by a stranger, claim a revocation. */
  public void makeUpHeads() throws IOException {
    PrivateKey stranger = Crypto.newKeyPair().getPrivate();
    List<String> made = List.of("1".repeat(64));
    Report report = new Report(made, made, List.of(), false, List.of(), List.of());
    JsonObject state = Wire.JSON.toJsonTree(report).getAsJsonObject();
    for (Map.Entry<String, String> row : backUp().entrySet()) {
      Wire.Held held = Wire.parse(row.getValue(), Wire.Held.class);
      Head last = held.head().read();
      Head.Signed next =
          new Head(last.vault(), last.member(), last.counter(), last.counter() + 1, state)
              .sign(hash -> Crypto.sign(stranger, Head.message(hash)));
      restore(Map.of(row.getKey(), Wire.JSON.toJson(new Wire.Held(next, held.received()))));
    }
  }

  public void pass(Duration time) {
    Contact.clock = InstantSource.offset(Contact.clock, time);
  }

  @Override
  public void close() throws IOException {
    Contact.clock = InstantSource.system();
    ProxySelector.setDefault(proxies);
    stop();
  }
}
