package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.Promise;
import org.eclipse.jetty.util.thread.Invocable.InvocationType;

/** The witness's side of HTTP. A body is awaited without a thread, so slow callers hold none. */
final class Routes extends Handler.Abstract {
  private static final String JSON = "application/json";
  private static final String TEXT = "text/plain; charset=utf-8";

  private final Calls calls;
  private final Rates rates;
  private final Consumer<String> log;
  private final Metrics metrics = new Metrics();
  private final Rates complaints;

  Routes(Calls calls, Rates rates, Consumer<String> log) {
    this.calls = calls;
    this.rates = rates;
    this.log = log;
    this.complaints = new Rates(1, calls.clock());
  }

  /** One request on its way. */
  private record Exchange(String call, Response response, Callback done, long began) {
    void send(int status, String type, byte[] body) {
      response.setStatus(status);
      response.getHeaders().put(HttpHeader.CONTENT_TYPE, type);
      response.getHeaders().put(HttpHeader.CACHE_CONTROL, "no-store");
      response.write(true, ByteBuffer.wrap(body), done);
    }
  }

  @Override
  public boolean handle(Request request, Response response, Callback done) {
    String path = Request.getPathInContext(request);
    String name = path.startsWith(Wire.PREFIX) ? path.substring(Wire.PREFIX.length()) : "";
    boolean known = Calls.NAMES.contains(name) && request.getMethod().equals("POST");
    Exchange exchange = new Exchange(known ? name : "other", response, done, System.nanoTime());
    if (!rates.admit(caller(request))) {
      refuse(exchange, Kind.TOO_FAST);
    } else if (path.equals("/healthz")) {
      boolean well = isWell();
      exchange.send(well ? 200 : 503, TEXT, (well ? "ok\n" : "no store\n").getBytes(UTF_8));
    } else if (path.equals("/metrics")) {
      exchange.send(200, Metrics.TYPE, metrics.text(vaults()).getBytes(UTF_8));
    } else if (!known) {
      refuse(exchange, Kind.UNKNOWN_CALL);
    } else if (request.getLength() > Wire.MAX_REQUEST) {
      refuse(exchange, Kind.TOO_LARGE);
    } else {
      Content.Source.asByteArrayAsync(
          request,
          Wire.MAX_REQUEST,
          Promise.Invocable.from(
              InvocationType.BLOCKING,
              (byte[] body) -> answer(exchange, body),
              _ -> refuse(exchange, Kind.TOO_LARGE)));
    }
    return true;
  }

  private void answer(Exchange exchange, byte[] request) {
    WitnessException refusal;
    try {
      Record answer = calls.answer(exchange.call, new String(request, UTF_8));
      sign(exchange, request, 200, "ok", answer);
      return;
    } catch (WitnessException e) {
      refusal = e;
    } catch (IOException e) {
      storeFailed(e);
      refusal = new WitnessException(Kind.UNAVAILABLE);
    } catch (RuntimeException e) {
      log.accept("Internal error (" + e.getClass().getName() + "). Report this as a bug.");
      refusal = new WitnessException(Kind.UNAVAILABLE);
    }
    String error = refusal.kind.toString();
    if (refusal.kind == Kind.TOO_FAST) {
      refuse(exchange, refusal.kind);
    } else {
      sign(
          exchange,
          request,
          refusal.kind.status,
          error,
          new Wire.Refusal(error, refusal.retryAfter));
    }
  }

  private void sign(Exchange exchange, byte[] request, int status, String result, Record answer) {
    byte[] body = Wire.JSON.toJson(answer).getBytes(UTF_8);
    byte[] signature = Crypto.sign(calls.key().signing, Wire.signed(exchange.call, request, body));
    exchange.response.getHeaders().put(Wire.KEY_HEADER, calls.key().publicKey());
    exchange.response.getHeaders().put(Wire.SIGNATURE_HEADER, Hex.of(signature));
    metrics.count(exchange.call, result, System.nanoTime() - exchange.began);
    exchange.send(status, JSON, body);
  }

  /** Unsigned, so that it costs next to nothing. */
  private void refuse(Exchange exchange, Kind kind) {
    metrics.count(exchange.call, kind.toString(), System.nanoTime() - exchange.began);
    Wire.Refusal refusal = new Wire.Refusal(kind.toString(), 0);
    exchange.send(kind.status, JSON, Wire.JSON.toJson(refusal).getBytes(UTF_8));
  }

  private boolean isWell() {
    try {
      var _ = calls.heads().store().get(WitnessServer.OWNER);
      return true;
    } catch (IOException e) {
      storeFailed(e);
      return false;
    }
  }

  private long vaults() {
    try {
      return calls.heads().members().vaults();
    } catch (IOException _) {
      return -1;
    }
  }

  private void storeFailed(IOException e) {
    if (complaints.admit("")) {
      log.accept("The store has failed: " + e.getMessage() + ".");
    }
  }

  /** One computer can have a whole /64 of IPv6. */
  private static String caller(Request request) {
    var remote = (InetSocketAddress) request.getConnectionMetaData().getRemoteSocketAddress();
    return Hex.of(Arrays.copyOf(remote.getAddress().getAddress(), 8));
  }
}
