package coffer.sgx;

/** Where keys are kept outside SGX. In the order of {@code Kind} in key_memory.h. */
public enum KeyMemory {
  SECRET,
  LOCKED,
  UNDUMPABLE;

  /** The best that this kernel and this user's limits allow. */
  public static KeyMemory available() {
    return values()[Native.keyMemory()];
  }
}
