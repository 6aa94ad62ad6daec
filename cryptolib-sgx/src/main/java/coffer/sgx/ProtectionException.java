package coffer.sgx;

import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import java.util.List;

/** The TPM or SGX cannot be used. The message is for the user: the cause, then what mends it. */
public final class ProtectionException extends EnclaveException {
  /** In the order of {@code Problem::Kind} in problem.h. */
  public enum Kind {
    /** This computer does not have it. */
    ABSENT,
    /** It is there, and something that the user can mend is in the way. */
    UNUSABLE,
    /** It works, and is not the one that sealed this device's secret. */
    FOREIGN
  }

  private final Kind kind;
  private final String cause;
  private final String advice;

  /** Each text is a key and its arguments, all ended by a zero. The advice may be empty. */
  ProtectionException(Kind kind, String cause, String advice) {
    super(Status.PLATFORM_FAILED);
    this.kind = kind;
    this.cause = cause;
    this.advice = advice;
  }

  public Kind kind() {
    return kind;
  }

  /** Worded only now, since most come from probing for hardware, and nobody reads those. */
  @Override
  public String getMessage() {
    return advice.isEmpty() ? lookUp(cause) : lookUp(cause) + " " + lookUp(advice);
  }

  private static String lookUp(String words) {
    List<String> parts = Splitter.on('\0').splitToList(words);
    return Messages.get(parts.getFirst(), parts.subList(1, parts.size() - 1).toArray());
  }
}
