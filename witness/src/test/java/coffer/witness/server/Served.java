package coffer.witness.server;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import coffer.witness.Ecdsa;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import coffer.witness.store.SqliteStore;
import coffer.witness.store.Store;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.SSLContext;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A witness in this process, on a clock that the test moves. */
final class Served implements AutoCloseable {
  final List<String> log = new CopyOnWriteArrayList<>();
  final Store store;
  final String key;
  final String url;
  final WitnessClient client;
  volatile Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private final WitnessServer server;

  Served(Path folder, Limits limits, SSLContext tls) throws IOException {
    WitnessKey.create(folder.resolve("key"));
    WitnessKey own = WitnessKey.read(folder.resolve("key"));
    store = new SqliteStore(folder.resolve("witness.db"));
    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    server = new WitnessServer(anyPort, tls, own, store, limits, Ecdsa.JDK, () -> now, log::add);
    key = own.publicKey();
    url = server.url();
    client = new WitnessClient(url, key);
  }

  static WitnessException assertRefused(WitnessException.Kind kind, ThrowingCallable call) {
    return assertThatExceptionOfType(WitnessException.class)
        .isThrownBy(call)
        .matches(e -> e.kind == kind, kind.toString())
        .actual();
  }

  @Override
  public void close() throws IOException {
    try (store) {
      server.close();
    }
  }
}
