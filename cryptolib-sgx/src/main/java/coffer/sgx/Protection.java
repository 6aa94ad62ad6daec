package coffer.sgx;

import coffer.sgx.internal.Messages;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Where a device's secret comes from, strongest first. */
public enum Protection {
  SGX(3),
  TPM(2),
  SOFTWARE(1),
  /** The SDK's simulator, whose sealing key is public. Only ever used when asked for by name. */
  SGX_SIMULATED(4);

  /** A real TPM takes a while to try, so one success stands for the life of the process. */
  private static final Set<Protection> SEEN_WORKING = ConcurrentHashMap.newKeySet();

  /** Stored in the slot. */
  final int code;

  Protection(int code) {
    this.code = code;
  }

  /** Those that a user chooses among, strongest first. */
  public static List<Protection> offered() {
    return List.of(SGX, TPM, SOFTWARE);
  }

  /** The strongest protection that works on this computer. Show its {@link #passedOver} too. */
  public static Protection best() {
    return offered().stream().filter(Protection::isAvailable).findFirst().orElse(SOFTWARE);
  }

  /** Runs {@code action} on a new thread, once SGX has first lost a vault's keys. */
  public static void whenEnclaveIsLost(Runnable action) {
    var _ = Native.ENCLAVE_LOST.thenRunAsync(action, Thread.ofPlatform().daemon(false)::start);
  }

  /** Why this cannot be used here, if so. It talks to the hardware: keep it off a UI thread. */
  @SuppressWarnings("UnsafeFinalization") // The code is no pointer, and an enum is never finalized.
  public Optional<ProtectionException> obstacle() {
    try {
      if (!SEEN_WORKING.contains(this)) {
        Native.probe(code);
        SEEN_WORKING.add(this);
      }
      return Optional.empty();
    } catch (ProtectionException e) {
      return Optional.of(e);
    }
  }

  public boolean isAvailable() {
    return obstacle().isEmpty();
  }

  /** A warning for each stronger protection that this computer has and cannot use as it is. */
  public List<String> passedOver() {
    List<String> warnings = new ArrayList<>();
    for (Protection better : offered().stream().takeWhile(kind -> kind != this).toList()) {
      better
          .obstacle()
          .filter(obstacle -> obstacle.kind() != ProtectionException.Kind.ABSENT)
          .ifPresent(
              obstacle ->
                  warnings.add(Messages.get("protection.notUsed", better, obstacle.getMessage())));
    }
    return warnings;
  }

  /** Whether it is SGX, or its simulator. */
  public boolean isSgxEnclave() {
    return this == SGX || this == SGX_SIMULATED;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
