package coffer.sgx;

import java.util.Objects;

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

  ProtectionException(Kind kind, String message) {
    super(Status.PLATFORM_FAILED, message);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }
}
