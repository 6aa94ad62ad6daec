package coffer.witness;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Channel.Direction;
import coffer.witness.WitnessException.Kind;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Calls one witness. Whatever it returns, that witness's key has signed for this very call. */
public final class WitnessClient {
  /** How long a call may take. */
  public static final Duration PATIENCE = Duration.ofSeconds(5);

  private static final int SHARE_SIZE = 32;

  private final Http http;
  private final String key;
  private final Ecdsa ecdsa;
  private final Map<String, Future<Channel>> prepared = new ConcurrentHashMap<>();

  public WitnessClient(String url, String key) {
    this(new Http(url, PATIENCE), key, Ecdsa.JDK);
  }

  public WitnessClient(Http http, String key, Ecdsa ecdsa) {
    this.http = http;
    this.key = key;
    this.ecdsa = ecdsa;
  }

  /** The key of whoever answers there, which nothing vouches for. */
  public static String keyAt(String url) throws WitnessException {
    Http http = new Http(url, PATIENCE);
    String claimed = send(http, "info", encode(new Wire.Hello(nonce()))).key();
    var _ = new WitnessClient(http, String.valueOf(claimed), Ecdsa.JDK).info();
    return String.valueOf(claimed);
  }

  public Wire.About info() throws WitnessException {
    return call("info", new Wire.Hello(nonce()), Wire.About.class);
  }

  /** Members' signatures are left for the caller to verify, who knows which of them count. */
  public Wire.Heads heads(String readToken) throws WitnessException {
    return call("heads", new Wire.Read(nonce(), readToken), Wire.Heads.class);
  }

  /** Returns once the head is durable. Posting it again does no harm. */
  public Wire.Held post(String writeToken, Head.Signed head, @Nullable String invite)
      throws WitnessException {
    Wire.Post request = new Wire.Post(nonce(), writeToken, head, invite);
    return new Wire.Held(head, call("post", request, Wire.Posted.class).received());
  }

  /** Returns the share. */
  public byte[] lock(String sealingKey, Wire.NewLock lock) throws WitnessException {
    return callSealed("lock", sealingKey, lock, SHARE_SIZE);
  }

  /** Returns the share. */
  public byte[] unlock(String sealingKey, Wire.Unlock attempt) throws WitnessException {
    return callSealed("unlock", sealingKey, attempt, SHARE_SIZE);
  }

  /** Works out the key for one sealed call on another thread, since a new JVM is slow at that. */
  public void prepare(String sealingKey) {
    FutureTask<Channel> task = new FutureTask<>(() -> Channel.to(sealingKey));
    prepared.put(sealingKey, task);
    Thread.ofPlatform().name("witness").daemon().start(task);
  }

  private Channel channelTo(String sealingKey) throws GeneralSecurityException {
    try {
      return prepared.remove(sealingKey) instanceof Future<Channel> task
          ? Objects.requireNonNull(Uninterruptibles.getUninterruptibly(task))
          : Channel.to(sealingKey);
    } catch (ExecutionException e) {
      throw new GeneralSecurityException(e);
    }
  }

  /** Ends a lock for good. */
  public void shut(String sealingKey, Wire.Shut lock) throws WitnessException {
    var _ = callSealed("shut", sealingKey, lock, 0);
  }

  /** Replaces the token that shuts a lock. */
  public void renew(String sealingKey, Wire.Renewal lock) throws WitnessException {
    var _ = callSealed("renew", sealingKey, lock, 0);
  }

  private byte[] callSealed(String call, String sealingKey, Record inner, int size)
      throws WitnessException {
    try {
      Channel channel = channelTo(sealingKey);
      String sealed = channel.seal(Direction.REQUEST, call, encode(inner));
      Wire.Sealed request = new Wire.Sealed(nonce(), channel.encapsulation, sealed);
      byte[] plain =
          channel.open(Direction.ANSWER, call, call(call, request, Wire.Released.class).sealed());
      if (plain.length == size) {
        return plain;
      }
    } catch (GeneralSecurityException | IllegalArgumentException _) {
      // As below.
    }
    throw garbled();
  }

  private <T> T call(String call, Record request, Class<T> type) throws WitnessException {
    byte[] sent = encode(request);
    Http.Reply reply = send(http, call, sent);
    String signature = String.valueOf(reply.signature());
    byte[] signed = Wire.signed(call, sent, reply.body());
    if (!ecdsa.holds(key, signed, signature)) {
      throw ecdsa.holds(String.valueOf(reply.key()), signed, signature)
          ? new WitnessException(Kind.OTHER_KEY)
          : new WitnessException(Messages.get("why.unsigned"));
    }
    try {
      String text = new String(reply.body(), UTF_8);
      Wire.Refusal refusal = Wire.parse(text, Wire.Refusal.class);
      if (refusal.error() != null) {
        Optional<Kind> kind =
            Arrays.stream(Kind.values())
                .filter(known -> known.status > 0 && known.toString().equals(refusal.error()))
                .findFirst();
        throw new WitnessException(
            kind.orElseThrow(WitnessClient::garbled), Math.max(0, refusal.retryAfter()));
      }
      return Wire.parse(text, type);
    } catch (IllegalArgumentException _) {
      throw garbled();
    }
  }

  /** Anyone on the way could have made an unsigned refusal, so none is taken at its word. */
  private static Http.Reply send(Http http, String call, byte[] request) throws WitnessException {
    Http.Reply reply;
    try {
      reply = http.postInTime(Wire.PREFIX + call, request, Wire.MAX_ANSWER);
    } catch (IOException e) {
      throw new WitnessException(Http.describe(e));
    }
    if (reply.signature() == null) {
      boolean flooded = reply.status() == Kind.TOO_FAST.status;
      throw new WitnessException(
          flooded ? Messages.get("why.tooFast") : Messages.get("why.noWitness", reply.status()),
          flooded);
    }
    return reply;
  }

  private static WitnessException garbled() {
    return new WitnessException(Messages.get("why.unreadable"));
  }

  private static byte[] encode(Record message) {
    return Wire.JSON.toJson(message).getBytes(UTF_8);
  }

  private static String nonce() {
    return Hex.random(Wire.NONCE_SIZE);
  }
}
