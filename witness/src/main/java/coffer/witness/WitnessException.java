package coffer.witness;

import java.util.Locale;
import java.util.Objects;

/** A call that did not succeed. Its message completes "The witness ...", and holds no secret. */
public final class WitnessException extends Exception {
  /** Why. But for the first two, these are the protocol's errors. */
  public enum Kind {
    UNREACHABLE(0, "cannot be reached"),
    OTHER_KEY(0, "answers with another key"),
    BAD_REQUEST(400, "did not understand the request"),
    BAD_SIGNATURE(403, "refused a head's signature"),
    NOT_INVITED(403, "takes new vaults only with an invitation"),
    WRONG_VERIFIER(403, "refused the password"),
    SHUT(403, "has shut this device out"),
    NO_LOCK(404, "has no such lock"),
    UNKNOWN_CALL(404, "does not know that call"),
    CONFLICT(409, "holds something else there"),
    TOO_LARGE(413, "refused the request as too large"),
    THROTTLED(429, "has had too many wrong passwords"),
    TOO_FAST(429, "is getting too many requests"),
    UNAVAILABLE(503, "cannot reach its store"),
    TOO_MANY_VAULTS(507, "has no room for another vault"),
    TOO_MANY_MEMBERS(507, "has no room for another member of this vault");

    public final int status;
    private final String meaning;

    Kind(int status, String meaning) {
      this.status = status;
      this.meaning = meaning;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public final Kind kind;

  /** In seconds; zero if there is nothing to wait for. */
  public final long retryAfter;

  public WitnessException(Kind kind) {
    this(kind, 0);
  }

  public WitnessException(Kind kind, long retryAfter) {
    super(kind.meaning, null, false, false);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  WitnessException(String whyUnreachable) {
    super(Kind.UNREACHABLE.meaning + " (" + whyUnreachable + ")");
    this.kind = Kind.UNREACHABLE;
    this.retryAfter = 0;
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }
}
