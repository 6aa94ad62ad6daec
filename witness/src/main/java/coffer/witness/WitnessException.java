package coffer.witness;

import java.util.Locale;
import java.util.Objects;

/** A call that did not succeed. Its message completes "The witness ...", and holds no secret. */
public final class WitnessException extends Exception {
  /** Why. But for the first two, these are the protocol's errors. */
  public enum Kind {
    UNREACHABLE(0),
    OTHER_KEY(0),
    BAD_REQUEST(400),
    BAD_SIGNATURE(403),
    NOT_INVITED(403),
    WRONG_VERIFIER(403),
    SHUT(403),
    NO_LOCK(404),
    UNKNOWN_CALL(404),
    CONFLICT(409),
    TOO_LARGE(413),
    THROTTLED(429),
    TOO_FAST(429),
    UNAVAILABLE(503),
    TOO_MANY_VAULTS(507),
    TOO_MANY_MEMBERS(507);

    public final int status;

    Kind(int status) {
      this.status = status;
    }

    private String meaning() {
      return switch (this) {
        case UNREACHABLE -> Messages.get("error.unreachable");
        case OTHER_KEY -> Messages.get("error.otherKey");
        case BAD_REQUEST -> Messages.get("error.badRequest");
        case BAD_SIGNATURE -> Messages.get("error.badSignature");
        case NOT_INVITED -> Messages.get("error.notInvited");
        case WRONG_VERIFIER -> Messages.get("error.wrongVerifier");
        case SHUT -> Messages.get("error.shut");
        case NO_LOCK -> Messages.get("error.noLock");
        case UNKNOWN_CALL -> Messages.get("error.unknownCall");
        case CONFLICT -> Messages.get("error.conflict");
        case TOO_LARGE -> Messages.get("error.tooLarge");
        case THROTTLED -> Messages.get("error.throttled");
        case TOO_FAST -> Messages.get("error.tooFast");
        case UNAVAILABLE -> Messages.get("error.unavailable");
        case TOO_MANY_VAULTS -> Messages.get("error.tooManyVaults");
        case TOO_MANY_MEMBERS -> Messages.get("error.tooManyMembers");
      };
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  public final Kind kind;

  /** In seconds; zero if there is nothing to wait for. */
  public final long retryAfter;

  /** Whether the answer, which may be unsigned, was that there are too many calls. */
  public final boolean flooded;

  public WitnessException(Kind kind) {
    this(kind, 0);
  }

  public WitnessException(Kind kind, long retryAfter) {
    super(kind.meaning(), null, false, false);
    this.kind = kind;
    this.flooded = kind == Kind.TOO_FAST;
    this.retryAfter = retryAfter;
  }

  WitnessException(String whyUnreachable) {
    this(whyUnreachable, false);
  }

  WitnessException(String whyUnreachable, boolean flooded) {
    super(Messages.get("error.unreachableBecause", whyUnreachable));
    this.flooded = flooded;
    this.kind = Kind.UNREACHABLE;
    this.retryAfter = 0;
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }
}
