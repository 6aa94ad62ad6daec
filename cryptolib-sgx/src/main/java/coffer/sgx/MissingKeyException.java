package coffer.sgx;

import org.cryptomator.cryptolib.api.AuthenticationFailedException;

/**
 * A header names a key that this device lacks. Its record may not have arrived, the device may have
 * been revoked, or the header may be damaged or of a later format; there is no telling which.
 */
public final class MissingKeyException extends AuthenticationFailedException {
  MissingKeyException() {
    super("A header of a later format");
  }

  MissingKeyException(EnclaveException cause) {
    super("No key for this epoch", cause);
  }
}
