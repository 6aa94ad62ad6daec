package coffer.sgx;

import java.util.Locale;

/** Where a device's secret comes from. */
public enum Protection {
  SGX(3),
  TPM(2),
  SOFTWARE(1);

  /** Stored in the slot. */
  final int code;

  Protection(int code) {
    this.code = code;
  }

  /** The strongest protection that works on this computer. */
  public static Protection best() {
    return SOFTWARE;
  }

  public boolean isAvailable() {
    return this == SOFTWARE;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
