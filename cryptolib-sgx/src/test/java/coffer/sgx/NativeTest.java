package coffer.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.internal.TpmChip;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import org.cryptomator.cryptolib.api.FileHeader;
import org.junit.jupiter.api.Test;

/** The JNI library, called directly by someone who has the slot and the vault but no password. */
class NativeTest {
  private static final Password PASSWORD = new Password("the password");
  private static final Slot.Enrolment DEVICE =
      Slot.found(Protection.SOFTWARE, PASSWORD, "test").enrolment();
  private static final byte[] ROSTER = RosterRecord.join(List.of(DEVICE.record()));

  private final ByteBuffer slot = ByteBuffer.wrap(DEVICE.slot().encode()).position(9);
  private final int[] cost = {slot.getInt(), slot.getInt(), slot.getInt()};
  private final byte[] salt = JdkReader.take(slot, 16);
  private final byte[] secret = JdkReader.take(slot, slot.getShort());
  private final byte[] member = JdkReader.take(slot, Native.ID_SIZE);
  private final byte[] keys = JdkReader.take(slot, Native.SLOT_KEYS_SIZE);

  @Test
  void noCallOpensTheSlot() {
    byte[] nameKey = new byte[Native.NAME_KEY_SIZE];
    byte[] words = new byte[Native.KEY_SIZE];
    Native.Factors guess = factors(new Password(""));

    assertThatThrownBy(() -> Native.unlock(guess, keys, ROSTER, nameKey))
        .hasMessage("WRONG_SECRET");
    assertThatThrownBy(() -> Native.resealSlot(guess, keys, guess)).hasMessage("WRONG_SECRET");
    assertThatThrownBy(() -> Native.amend(guess, keys, ROSTER, Native.REVOKE, member, 0, words))
        .hasMessage("WRONG_SECRET");
    assertThatThrownBy(
            () ->
                Native.amend(
                    guess, keys, ROSTER, Native.REPLACE_RECOVERY_KEY, new byte[0], 0, words))
        .hasMessage("WRONG_SECRET");
    assertThatThrownBy(() -> Native.recover(guess, new byte[0], 0, secret, ROSTER))
        .hasMessage("WRONG_SECRET");
    assertThat(nameKey).containsOnly(0);
    assertThat(words).containsOnly(0);

    // The same arguments do work with the password.
    Native.lock(Native.unlock(factors(PASSWORD), keys, ROSTER, nameKey));
    assertThat(nameKey).isNotEqualTo(new byte[nameKey.length]);
  }

  @Test
  void noOtherSessionOpensABlockEvenWhileTheVaultIsUnlocked() {
    try (SealedCryptor unlocked = DEVICE.slot().unlock(PASSWORD, List.of(DEVICE.record()))) {
      FileHeader file = unlocked.newHeader(FileKind.CONTENTS);
      ByteBuffer sealed = ByteBuffer.allocateDirect(100 + 28);
      unlocked.seal(file, 0, ByteBuffer.allocateDirect(100).put(0, (byte) 1), true, sealed);
      byte[] header = SealedHeaders.bytesOf(file);
      ByteBuffer plain = ByteBuffer.allocateDirect(100);
      long locked = Native.unlock(factors(PASSWORD), keys, ROSTER, new byte[Native.NAME_KEY_SIZE]);
      Native.lock(locked);

      for (long session : List.of(0L, 1L, -1L, new SplittableRandom(1).nextLong(), locked)) {
        assertThatThrownBy(
                () -> Native.transform(false, session, header, 0, sealed, 0, 128, plain, 0, 100))
            .hasMessage("LOCKED");
        assertThatThrownBy(
                () -> Native.transform(true, session, header, 0, plain, 0, 100, sealed, 0, 128))
            .hasMessage("LOCKED");
        assertThatThrownBy(() -> Native.newHeader(session, (byte) 1)).hasMessage("LOCKED");
        assertThatThrownBy(() -> Native.update(session, ROSTER, 0)).hasMessage("LOCKED");
      }
      assertThat(plain).isEqualTo(ByteBuffer.allocate(100));
    }
  }

  @Test
  void aProblemIsWordedFromTheBundleWhateverItsArgumentHolds() {
    String path = "/no/such/{0} 'chip' \uD83D\uDD11";
    assertThatThrownBy(() -> new TpmChip("device:" + path).offer("0".repeat(64)))
        .isInstanceOf(ProtectionException.class)
        .hasMessageStartingWith("There is no TPM 2.0 at " + path + ". If the computer has one");
    assertThat(
            new ProtectionException(
                ProtectionException.Kind.UNUSABLE, "tpm.failed\0\0", "advice.tryAgain\0"))
        .hasMessage("The TPM failed (). Try again, or restart the computer.");
  }

  private Native.Factors factors(Password password) {
    return new Native.Factors(
        Protection.SOFTWARE.code,
        secret,
        password.toDirectUtf8(),
        salt,
        cost[0],
        cost[1],
        cost[2],
        null);
  }
}
