package coffer.sgx;

import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Has this module's tests make slots that are quick to open, which halves their time. */
public final class CheapStretching implements BeforeAllCallback {
  @Override
  public void beforeAll(ExtensionContext context) {
    Slot.newMemoryKib = 64;
  }
}
