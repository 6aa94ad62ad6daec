package coffer.mount.fuse;

import java.util.function.BooleanSupplier;

/**
 * For a vault whose keys may be lost at any moment, until the password brings them back. Meanwhile
 * a request on an open file waits, since a program that has mapped it could hear of no error. One
 * that would start something new is refused, so that a mere look at the folder does not hang.
 */
final class SleepGuard {
  private volatile BooleanSupplier keysAreLost = () -> false;
  private volatile boolean armed;

  void arm(BooleanSupplier lost) {
    keysAreLost = lost;
    armed = true;
  }

  /** Whether a write has to be sealed before it is answered. */
  boolean isArmed() {
    return armed;
  }

  boolean refuses(Operation operation) {
    return armed && operation.startsSomething() && keysAreLost.getAsBoolean();
  }
}
