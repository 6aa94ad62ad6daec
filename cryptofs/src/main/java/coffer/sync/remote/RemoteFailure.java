package coffer.sync.remote;

import java.io.IOException;
import java.util.regex.Pattern;

/** A call to a remote has failed. The message is for a user, and holds no credential. */
public final class RemoteFailure extends IOException {
  /** Why, as far as rclone's words tell. The first that fits counts. */
  public enum Cause {
    NO_RCLONE(
        "(?!)",
        "Sync needs rclone, which is not installed",
        "Install the rclone package, or run `coffer sync --setup`."),
    OLD_RCLONE("unknown flag", "This rclone is too old", "Install version 1.60 or later."),
    SET_UP(
        "didn't find section|couldn't find type|didn't find backend|config name contains"
            + "|couldn't decrypt|unable to decrypt config|(load|parse) config"
            + "|config parameter|expecting `|unterminated .* in config",
        "rclone does not know this remote, or cannot read its settings",
        "`rclone listremotes` names the remotes, and `coffer sync --setup` adds one."),
    FULL(
        "insufficient.?(storage|space)|storageQuota|over.?quota|no space left|StorageFull"
            + "|(?<!download)quota.?(limit|exceeded)(?! for quota metric)|FileLimitExceeded",
        "The remote is full",
        "Free some space there, or empty its trash. Sync then goes on by itself."),
    THROTTLED(
        "too.?many.?(requests|write)|rate.?limit|slow.?down|activityLimit|quota metric"
            + "|downloadQuota|dailyLimit",
        "The provider asks for fewer requests",
        "Sync waits, and tries again."),
    SIGN_IN(
        "unauthori[sz]ed|unauthenticated|invalid_grant|invalid.?(access|auth|credentials)"
            + "|token (has )?expired|expired.?(access.?)?token|empty token|SignatureDoesNotMatch"
            + "|unable to authenticate|invalid_client|missing_scope"
            + "|insufficient.?(permission|authentication)|try refreshing",
        "The remote refuses the sign-in, which may have expired",
        "Sign in again with `rclone config reconnect REMOTE:`, or mend the password with `rclone"
            + " config`."),
    OFFLINE(
        "dial tcp|connection (refused|reset|closed)|no such host|unreachable|no route|timeout"
            + "|timed out|deadline exceeded|\\bEOF\\b|broken pipe|closed network|bad gateway"
            + "|service.?(un|not)available|server closed|name resolution",
        "The remote cannot be reached",
        "Check the connection. Changes wait on this computer until then."),
    UNPLUGGED(
        "(?!)",
        "The remote's folder is gone, or its drive is not mounted",
        "Changes wait on this computer until it is back. To upload the vault anew, make that folder"
            + " and link it with `coffer sync VAULT --remote`."),
    FORBIDDEN(
        "access.?denied|forbidden",
        "The remote forbids that",
        "See that this account may write there. If its sign-in has expired, renew it with `rclone"
            + " config reconnect REMOTE:`, or `rclone config`."),
    NOT_FOUND("directory not found", "A folder on the remote went while it was read", "Try again."),
    OTHER("", "The remote failed", "Try again. If it lasts, see whether `rclone ls` works there.");

    private final Pattern words;
    private final String problem;
    private final String advice;

    Cause(String words, String problem, String advice) {
      this.words = Pattern.compile(words, Pattern.CASE_INSENSITIVE);
      this.problem = problem;
      this.advice = advice;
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

  /** {@code detail} is in rclone's words, and may be empty. */
  public RemoteFailure(Cause why, String detail) {
    super(why.problem + (detail.isEmpty() ? "" : " (" + detail + ")") + ". " + why.advice);
    this.why = why;
  }

  public Cause why() {
    return why;
  }
}
