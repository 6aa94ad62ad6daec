package coffer.witness.server;

import coffer.witness.Ecdsa;
import coffer.witness.store.Store;
import com.google.common.base.Throwables;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** A running witness. It leaves the store for its caller to close. */
public final class WitnessServer implements Closeable {
  /** The row that names the key to which a store belongs. */
  static final String OWNER = "key";

  private static final int THREADS = 64;
  private static final int CONNECTIONS = 4096;
  private static final long IDLE_MILLIS = 10_000;

  private final Server jetty = new Server(new QueuedThreadPool(THREADS));
  private final ServerConnector connector;
  private final String url;

  /** The key of the witness whose state this is. Null for a new store. */
  public static @Nullable String ownerOf(Store store) throws IOException {
    return store.get(OWNER);
  }

  /** False if the store is another key's, under which its locks and tokens would be worthless. */
  public static boolean claim(Store store, WitnessKey key) throws IOException {
    return store.swap(OWNER, null, key.publicKey()) || key.publicKey().equals(ownerOf(store));
  }

  /**
   * Returns once it listens.
   *
   * @param log told of the store's troubles, and never of a vault or a caller
   */
  public WitnessServer(
      InetSocketAddress address,
      @Nullable SSLContext tls,
      WitnessKey key,
      Store store,
      Limits limits,
      Ecdsa ecdsa,
      InstantSource clock,
      Consumer<String> log)
      throws IOException {
    Members members = new Members(store, limits, clock);
    Calls calls =
        new Calls(
            new Heads(store, members, ecdsa, clock),
            new Locks(store, members, key, clock),
            key,
            new Rates(limits.vaultRate(), clock),
            clock);
    jetty.setHandler(new Routes(calls, new Rates(limits.rate(), clock), log));
    connector = connector(tls);
    String host = address.getAddress().getHostAddress();
    connector.setHost(host);
    connector.setPort(address.getPort());
    connector.setIdleTimeout(IDLE_MILLIS);
    connector.setAcceptQueueSize(CONNECTIONS);
    jetty.addConnector(connector);
    jetty.addBean(new NetworkConnectionLimit(CONNECTIONS, jetty));
    try {
      jetty.start();
    } catch (Exception e) {
      close();
      throw new IOException(Throwables.getRootCause(e).getMessage(), e);
    }
    url =
        "%s://%s:%d"
            .formatted(
                tls == null ? "http" : "https",
                host.contains(":") ? "[" + host + "]" : host,
                connector.getLocalPort());
  }

  private ServerConnector connector(@Nullable SSLContext tls) {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    if (tls == null) {
      return new ServerConnector(jetty, new HttpConnectionFactory(http));
    }
    http.addCustomizer(new SecureRequestCustomizer(false)); // A balancer checks it by address.
    SslContextFactory.Server sockets = new SslContextFactory.Server();
    sockets.setSslContext(tls);
    return new ServerConnector(jetty, sockets, new HttpConnectionFactory(http));
  }

  public String url() {
    return url;
  }

  public void join() throws InterruptedException {
    jetty.join();
  }

  @Override
  public void close() throws IOException {
    try {
      jetty.stop();
    } catch (Exception e) {
      throw new IOException(e.getMessage(), e);
    }
  }
}
