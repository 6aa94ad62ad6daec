package coffer.sgx;

/** The enclave refused a call. */
public final class EnclaveException extends RuntimeException {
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
    NO_WRITE_KEY
  }

  private final Status status;

  EnclaveException(Status status) {
    super(status.name());
    this.status = status;
  }

  /** Called by native code. */
  EnclaveException(int code) {
    this(Status.values()[code]);
  }

  public Status status() {
    return status;
  }
}
