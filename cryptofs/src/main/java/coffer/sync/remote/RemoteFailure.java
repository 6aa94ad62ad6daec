package coffer.sync.remote;

import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.regex.Pattern;

/** A call to a remote has failed. The message is for a user, and holds no credential. */
public final class RemoteFailure extends IOException {
  /** Why, as far as rclone's words tell. The first that fits counts. */
  public enum Cause {
    NO_RCLONE("(?!)"),
    OLD_RCLONE("unknown flag"),
    SET_UP(
        "didn't find section|couldn't find type|didn't find backend|config name contains"
            + "|couldn't decrypt|unable to decrypt config|(load|parse) config"
            + "|config parameter|expecting `|unterminated .* in config"),
    FULL(
        "insufficient.?(storage|space)|storageQuota|over.?quota|no space left|StorageFull"
            + "|(?<!download)quota.?(limit|exceeded)(?! for quota metric)|FileLimitExceeded"),
    THROTTLED(
        "too.?many.?(requests|write)|rate.?limit|slow.?down|activityLimit|quota metric"
            + "|downloadQuota|dailyLimit"),
    SIGN_IN(
        "unauthori[sz]ed|unauthenticated|invalid_grant|invalid.?(access|auth|credentials)"
            + "|token (has )?expired|expired.?(access.?)?token|empty token|SignatureDoesNotMatch"
            + "|unable to authenticate|invalid_client|missing_scope"
            + "|insufficient.?(permission|authentication)|try refreshing"),
    OFFLINE(
        "dial tcp|connection (refused|reset|closed)|no such host|unreachable|no route|timeout"
            + "|timed out|deadline exceeded|\\bEOF\\b|broken pipe|closed network|bad gateway"
            + "|service.?(un|not)available|server closed|name resolution"),
    UNPLUGGED("(?!)"),
    FORBIDDEN("access.?denied|forbidden"),
    NOT_FOUND("directory not found"),
    OTHER("");

    private final Pattern words;

    Cause(String words) {
      this.words = Pattern.compile(words, Pattern.CASE_INSENSITIVE);
    }

    private String problem() {
      return switch (this) {
        case NO_RCLONE -> Messages.get("cause.noRclone");
        case OLD_RCLONE -> Messages.get("cause.oldRclone");
        case SET_UP -> Messages.get("cause.setUp");
        case FULL -> Messages.get("cause.full");
        case THROTTLED -> Messages.get("cause.throttled");
        case SIGN_IN -> Messages.get("cause.signIn");
        case OFFLINE -> Messages.get("cause.offline");
        case UNPLUGGED -> Messages.get("cause.unplugged");
        case FORBIDDEN -> Messages.get("cause.forbidden");
        case NOT_FOUND -> Messages.get("cause.notFound");
        case OTHER -> Messages.get("cause.other");
      };
    }

    private String advice() {
      return switch (this) {
        case NO_RCLONE -> Messages.get("cause.noRclone.advice");
        case OLD_RCLONE -> Messages.get("cause.oldRclone.advice");
        case SET_UP -> Messages.get("cause.setUp.advice");
        case FULL -> Messages.get("cause.full.advice");
        case THROTTLED -> Messages.get("cause.throttled.advice");
        case SIGN_IN -> Messages.get("cause.signIn.advice");
        case OFFLINE -> Messages.get("cause.offline.advice");
        case UNPLUGGED -> Messages.get("cause.unplugged.advice");
        case FORBIDDEN -> Messages.get("cause.forbidden.advice");
        case NOT_FOUND -> Messages.get("cause.notFound.advice");
        case OTHER -> Messages.get("cause.other.advice");
      };
    }

    static Cause of(String said) {
      String withoutNames =
          said.replaceAll("https?://[^\\s\"]+|[\\w=-]{24,}\\.c9[rs]|[A-Z2-7]{30}", "");
      for (Cause cause : values()) {
        if (cause.words.matcher(withoutNames).find()) {
          return cause;
        }
      }
      return OTHER;
    }

    /** Whether the next file would fare no better. */
    public boolean stopsAll() {
      return this != FORBIDDEN && this != NOT_FOUND && this != OTHER;
    }

    /** Whether it may end within seconds. */
    public boolean mayPass() {
      return this == THROTTLED || this == OFFLINE || !stopsAll();
    }
  }

  private final Cause why;
  private final String detail;

  /** {@code detail} is in rclone's words, and may be empty. */
  public RemoteFailure(Cause why, String detail) {
    super(
        detail.isEmpty()
            ? Messages.get("failure", why.problem(), why.advice())
            : Messages.get("failureWithDetail", why.problem(), detail, why.advice()));
    this.why = why;
    this.detail = detail;
  }

  /** May be empty. */
  public String detail() {
    return detail;
  }

  public Cause why() {
    return why;
  }
}
