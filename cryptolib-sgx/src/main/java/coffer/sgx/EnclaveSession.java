package coffer.sgx;

import coffer.sgx.EnclaveException.Status;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;

/**
 * One unlocking, as the enclave knows it. Sleep destroys an SGX enclave with its keys. A call then
 * fails, or else waits until the password has opened a session in the next enclave.
 */
final class EnclaveSession {
  private static final class Life {
    final long handle;
    final CountDownLatch over = new CountDownLatch(1);
    volatile boolean lost;

    Life(long handle) {
      this.handle = handle;
    }
  }

  private volatile Life life;
  private volatile boolean waits;

  EnclaveSession(long handle) {
    life = new Life(handle);
  }

  /** {@code use} takes the handle, and may be run again. */
  <T> T call(LongFunction<T> use) {
    while (true) {
      Life used = life;
      try {
        if (used.lost) { // Asking again can take seconds, while SGX tries to start an enclave.
          throw new EnclaveException(Status.ENCLAVE_LOST);
        }
        return use.apply(used.handle);
      } catch (EnclaveException e) {
        if (e.status() == Status.ENCLAVE_LOST) {
          used.lost = true;
          if (waits) {
            Uninterruptibles.awaitUninterruptibly(used.over);
          }
        }
        if (life.equals(used)) {
          throw e;
        }
      }
    }
  }

  /** Asks the enclave, and never waits for the password. */
  boolean isLost() {
    Life now = life;
    try {
      if (!now.lost) {
        var _ = Native.newHeader(now.handle, FileKind.CONTENTS.code);
      }
    } catch (EnclaveException e) {
      if (e.status() == Status.ENCLAVE_LOST) {
        now.lost = true;
      }
    }
    return now.lost;
  }

  void startWaiting() {
    waits = true;
  }

  synchronized void stopWaiting() {
    waits = false;
    life.over.countDown();
  }

  /** Takes the new handle over, also if it has no more use for one. */
  synchronized void renew(long handle) {
    if (!waits) {
      Native.lock(handle);
      throw new EnclaveException(Status.LOCKED);
    }
    Life old = life;
    life = new Life(handle);
    old.over.countDown();
    Native.lock(old.handle);
  }

  synchronized void lock() {
    stopWaiting();
    Native.lock(life.handle);
  }
}
