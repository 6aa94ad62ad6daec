package coffer.sgx;

/** The enclave refused a call. */
public sealed class EnclaveException extends RuntimeException
    permits ProtectionException, Slot.Refusal {
  /** In the order of {@code coffer_status} in the enclave's ecalls.h. */
  public enum Status {
    OK,
    BAD_ARGUMENT,
    WRONG_SECRET,
    NOT_ENROLLED,
    DAMAGED,
    UNKNOWN_EPOCH,
    TOO_NEW,
    LOCKED,
    OUT_OF_MEMORY,
    PLATFORM_FAILED,
    REVOKED,
    NO_WRITE_KEY,
    OTHER_PROCESSOR,
    ENCLAVE_LOST
  }

  private final Status status;

  EnclaveException(Status status) {
    this(status, status.name());
  }

  EnclaveException(Status status, String message) {
    super(message);
    this.status = status;
  }

  public Status status() {
    return status;
  }
}
