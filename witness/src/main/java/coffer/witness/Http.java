package coffer.witness;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertPathBuilderException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Posts JSON to one server. The JDK's older client starts in a fraction of its newer's time. */
public final class Http {
  /** {@code key} and {@code signature} are a witness's headers. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  public record Reply(int status, byte[] body, @Nullable String key, @Nullable String signature) {}

  private final String base;
  private final Duration patience;
  private final @Nullable Path authorities;
  private @Nullable SSLSocketFactory sockets;

  /** Trusts the authorities in {@code SSL_CERT_FILE} if that is set, and else Java's. */
  public Http(String url, Duration patience) {
    String named = Objects.requireNonNullElse(System.getenv("SSL_CERT_FILE"), "");
    this(url, patience, named.isEmpty() ? null : Path.of(named));
  }

  public Http(String url, Duration patience, @Nullable Path authorities) {
    this.base = normalize(url);
    this.patience = patience;
    this.authorities = authorities;
  }

  /** Fails with an {@link IllegalArgumentException}, for a user, unless it can name a server. */
  public static String normalize(String url) {
    try {
      URI uri = new URI(url.strip());
      String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
      if ((scheme.equals("http") || scheme.equals("https"))
          && uri.getHost() != null
          && uri.getPort() <= 0xffff
          && uri.getRawUserInfo() == null
          && uri.getRawQuery() == null
          && uri.getRawFragment() == null) {
        String host = uri.getRawAuthority().toLowerCase(Locale.ROOT);
        return scheme + "://" + host + uri.getRawPath().replaceAll("/+$", "");
      }
    } catch (URISyntaxException _) {
      // As below.
    }
    // Not quoted, since it may hold a password.
    throw new IllegalArgumentException(Messages.get("badAddress"));
  }

  /** Whether what is sent there can be overheard. */
  public static boolean isExposed(String url) {
    URI uri = URI.create(url);
    return uri.getScheme().equals("http")
        && !uri.getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]");
  }

  /** A socket's timeouts bound neither looking up a name nor an answer that trickles. */
  Reply postInTime(String path, byte[] body, int limit) throws IOException {
    FutureTask<Reply> task = new FutureTask<>(() -> post(path, body, limit));
    Thread.ofPlatform().name("witness-call").daemon().start(task);
    try {
      return task.get(patience.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause
          ? cause
          : new IOException(Messages.get("why.noHttp"), e);
    } catch (TimeoutException _) {
      throw new SocketTimeoutException();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(Messages.get("why.interrupted"), e);
    }
  }

  public Reply post(String path, byte[] body, int limit) throws IOException {
    var connection = (HttpURLConnection) URI.create(base + path).toURL().openConnection();
    if (connection instanceof HttpsURLConnection secure && authorities != null) {
      secure.setSSLSocketFactory(sockets(authorities));
    }
    connection.setConnectTimeout((int) patience.toMillis());
    connection.setReadTimeout((int) patience.toMillis());
    connection.setInstanceFollowRedirects(false);
    connection.setDoOutput(true);
    connection.setRequestProperty("Content-Type", "application/json");
    connection.setRequestProperty("User-Agent", "coffer");
    try (OutputStream out = connection.getOutputStream()) {
      out.write(body);
    }
    int status = connection.getResponseCode();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      byte[] answer = in == null ? new byte[0] : in.readNBytes(limit + 1);
      if (answer.length > limit) {
        connection.disconnect();
        throw new IOException(Messages.get("why.tooLarge"));
      }
      return new Reply(
          status,
          answer,
          connection.getHeaderField(Wire.KEY_HEADER),
          connection.getHeaderField(Wire.SIGNATURE_HEADER));
    }
  }

  public static String describe(IOException e) {
    return switch (e) {
      case UnknownHostException _ -> Messages.get("why.unknownHost");
      case SocketTimeoutException _ -> Messages.get("why.timeout");
      case ConnectException _ -> Messages.get("why.noConnection");
      case SSLException _ when Throwables.getRootCause(e) instanceof CertPathBuilderException ->
          Messages.get("why.untrusted");
      case SSLException _ -> Messages.get("why.tls", e.getMessage());
      default -> Objects.requireNonNullElse(e.getMessage(), Messages.get("why.failed"));
    };
  }

  private synchronized SSLSocketFactory sockets(Path file) throws IOException {
    if (sockets == null) {
      try (InputStream in = Files.newInputStream(file)) {
        KeyStore roots = KeyStore.getInstance("PKCS12");
        roots.load(null, null);
        for (Certificate root : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
          roots.setCertificateEntry(String.valueOf(roots.size()), root);
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(roots);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        sockets = context.getSocketFactory();
      } catch (GeneralSecurityException | IOException e) {
        throw new IOException(Messages.get("why.noCertificates"), e);
      }
    }
    return sockets;
  }
}
