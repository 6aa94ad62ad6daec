package coffer.witness;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.Strictness;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The protocol's messages. Each constructor refuses what JSON has left out or misspelled. */
public final class Wire {
  public static final String PREFIX = "/v1/";
  public static final String KEY_HEADER = "Coffer-Key";
  public static final String SIGNATURE_HEADER = "Coffer-Signature";
  public static final int NONCE_SIZE = 16;
  public static final int LOCK_ID_SIZE = 16;
  public static final int MAX_REQUEST = 16_384;
  public static final int MAX_HEAD = 8192;
  public static final int MAX_MEMBERS = 256;
  public static final int MAX_BOX = 256;

  /** Quoting a head can double it. */
  public static final int MAX_ANSWER = MAX_MEMBERS * (2 * MAX_HEAD + 2 * MAX_BOX + 1024);

  public static final Gson JSON =
      new GsonBuilder().setStrictness(Strictness.STRICT).disableHtmlEscaping().create();

  private Wire() {}

  /** Fails with an {@link IllegalArgumentException}, whatever is wrong. */
  public static <T> T parse(String text, Class<T> type) {
    try {
      return requireNonNull(JSON.fromJson(text, type));
    } catch (RuntimeException e) { // Gson wraps a constructor's refusal in a plain one.
      throw new IllegalArgumentException("not a " + type.getSimpleName(), e);
    }
  }

  /** What the witness signs. The request holds the caller's nonce. */
  public static byte[] signed(String call, byte[] request, byte[] answer) {
    return Crypto.message(
        "answer",
        Crypto.sha256(call.getBytes(US_ASCII)),
        Crypto.sha256(request),
        Crypto.sha256(answer));
  }

  /** The request of {@code info}, and the part that every request has. */
  public record Hello(String nonce) {
    public Hello {
      Hex.require(nonce, NONCE_SIZE);
    }
  }

  /** The answer of {@code info}. Every time is the witness's, in milliseconds since 1970. */
  public record About(long time, String sealingKey) {
    public About {
      Hex.require(sealingKey, Crypto.KEY_SIZE);
    }
  }

  /** The request of {@code heads}. */
  public record Read(String nonce, String token) {
    public Read {
      Hex.require(token, Crypto.HASH_SIZE);
    }
  }

  /** The answer of {@code heads}. */
  public record Heads(long time, List<Held> heads, List<LockState> locks) {
    public Heads {
      heads = List.copyOf(heads);
      locks = List.copyOf(locks);
    }
  }

  /** A head, and when the witness took it. */
  public record Held(Head.Signed head, long received) {
    public Held {
      requireNonNull(head);
    }
  }

  /**
   * What members may know of a lock.
   *
   * @param lastUnlock zero if it has never been opened
   * @param failures wrong passwords since then
   * @param box see {@link Latch}
   */
  public record LockState(String member, boolean shut, long lastUnlock, int failures, String box) {
    public LockState {
      Hex.require(member, Crypto.KEY_SIZE);
      requireBox(box);
    }
  }

  /**
   * Who may shut a lock.
   *
   * @param shutBy the hash of the token that does
   * @param box what members work that token out from; the witness does not look inside
   */
  public record Latch(String shutBy, String box) {
    public Latch {
      Hex.require(shutBy, Crypto.HASH_SIZE);
      requireBox(box);
    }
  }

  private static void requireBox(String box) {
    Hex.require(box, Math.min(box.length() / 2, MAX_BOX));
  }

  /** The request of {@code post}. */
  public record Post(String nonce, String token, Head.Signed head, @Nullable String invite) {
    public Post {
      Hex.require(token, Crypto.HASH_SIZE);
      requireNonNull(head);
    }
  }

  /** The answer of {@code post}. */
  public record Posted(long received) {}

  /** The request of each call about a lock. {@code sealed} holds one of the next four. */
  public record Sealed(String nonce, String encapsulation, String sealed) {
    public Sealed {
      Hex.require(encapsulation, Crypto.KEY_SIZE);
      requireNonNull(sealed);
    }
  }

  /**
   * In {@code lock}.
   *
   * @param order the member's own, with which this replaces any earlier lock
   */
  public record NewLock(
      String token,
      String member,
      String id,
      String verifier,
      Latch latch,
      Order.@Nullable Signed order) {
    public NewLock(String token, String member, String id, String verifier, Latch latch) {
      this(token, member, id, verifier, latch, null);
    }

    public NewLock {
      Hex.require(token, Crypto.HASH_SIZE);
      Hex.require(member, Crypto.KEY_SIZE);
      Hex.require(id, LOCK_ID_SIZE);
      Hex.require(verifier, Crypto.HASH_SIZE);
      requireNonNull(latch);
    }
  }

  /**
   * In {@code unlock}.
   *
   * @param next a verifier that is to replace this one, and whose share is wanted instead
   * @param guard who can shut the lock from now on
   */
  public record Unlock(
      String vault,
      String member,
      String id,
      String verifier,
      @Nullable String next,
      @Nullable Guard guard) {
    public Unlock(String vault, String member, String id, String verifier, @Nullable String next) {
      this(vault, member, id, verifier, next, null);
    }

    public Unlock {
      Hex.require(vault, Crypto.HASH_SIZE);
      Hex.require(member, Crypto.KEY_SIZE);
      Hex.require(id, LOCK_ID_SIZE);
      Hex.require(verifier, Crypto.HASH_SIZE);
      Hex.require(next == null ? verifier : next, Crypto.HASH_SIZE);
    }
  }

  /** In {@code shut}. The token counts for a lock without a guard, and the order for one with. */
  public record Shut(String vault, String member, String token, Order.@Nullable Signed order) {
    public Shut(String vault, String member, String token) {
      this(vault, member, token, null);
    }

    public Shut {
      Hex.require(vault, Crypto.HASH_SIZE);
      Hex.require(member, Crypto.KEY_SIZE);
      Hex.require(token, Crypto.HASH_SIZE);
    }
  }

  /** In {@code renew}. {@code token} is the one that would shut the lock. */
  public record Renewal(String vault, String member, String token, Latch latch) {
    public Renewal {
      Hex.require(vault, Crypto.HASH_SIZE);
      Hex.require(member, Crypto.KEY_SIZE);
      Hex.require(token, Crypto.HASH_SIZE);
      requireNonNull(latch);
    }
  }

  /** The answer of each call about a lock: a share, or nothing. */
  public record Released(String sealed) {
    public Released {
      requireNonNull(sealed);
    }
  }

  /**
   * Any answer that has an {@code error} is a refusal.
   *
   * @param retryAfter seconds until another password will be heard
   */
  public record Refusal(@Nullable String error, long retryAfter) {}
}
