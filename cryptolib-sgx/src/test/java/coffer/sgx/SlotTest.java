package coffer.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class SlotTest {
  private static final Password PASSWORD = new Password("caf\u00e9");
  private static final Slot.Enrolment DEVICE =
      Slot.found(Protection.SOFTWARE, PASSWORD, "test").enrolment();
  private static final List<RosterRecord> ROSTER = List.of(DEVICE.record());

  @Test
  void opensWithEitherSpellingOfItsPasswordAndNoOther() {
    Slot slot = Slot.decode(DEVICE.slot().encode());

    assertThat(rootHash(slot, new Password("cafe\u0301")))
        .isEqualTo(rootHash(DEVICE.slot(), PASSWORD));
    assertThatThrownBy(() -> slot.unlock(new Password("cafe"), ROSTER)).hasMessage("WRONG_SECRET");
  }

  @Test
  void aNewPasswordReplacesTheOld() {
    Password next = new Password("next");
    Slot slot = DEVICE.slot().withPassword(PASSWORD, next);

    assertThat(rootHash(slot, next)).isEqualTo(rootHash(DEVICE.slot(), PASSWORD));
    assertThatThrownBy(() -> slot.unlock(PASSWORD, ROSTER)).hasMessage("WRONG_SECRET");
    assertThatThrownBy(() -> slot.withPassword(PASSWORD, next)).hasMessage("WRONG_SECRET");
  }

  @Test
  void damageNeverPassesForAWrongPassword() {
    byte[] good = DEVICE.slot().encode();
    for (int i = 0; i < good.length; i++) {
      byte[] flipped = good.clone();
      flipped[i] ^= 2;
      byte[] cut = Arrays.copyOf(good, i);
      assertThatThrownBy(() -> Slot.decode(flipped)).hasMessage(i == 6 ? "TOO_NEW" : "DAMAGED");
      assertThatThrownBy(() -> Slot.decode(cut)).hasMessage("DAMAGED");
    }
  }

  private static String rootHash(Slot slot, Password password) {
    try (SealedCryptor cryptor = slot.unlock(password, ROSTER)) {
      return cryptor.fileNameCryptor().hashDirectoryId("");
    }
  }
}
