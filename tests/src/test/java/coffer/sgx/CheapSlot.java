package coffer.sgx;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Rewrites a fixture's slot with the lowest cost that Argon2id allows. Coffer itself cannot. */
public final class CheapSlot {
  // As in docs/vault-format.md.
  private static final int COST = 9;
  private static final int SALT = 21;
  private static final int DEVICE_SECRET = 39;
  private static final int KEYS = DEVICE_SECRET + Native.KEY_SIZE + Native.ID_SIZE;
  private static final int CHECKSUM = KEYS + Native.SLOT_KEYS_SIZE;

  private CheapSlot() {}

  /** The slot has to have software protection. */
  public static void rewrite(Path file, String password) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    byte[] cheap = bytes.clone();
    ByteBuffer slot = ByteBuffer.wrap(cheap).position(COST).putInt(8).putInt(1).putInt(1);
    try (Native.Factors from = factors(bytes, password);
        Native.Factors to = factors(cheap, password)) {
      slot.put(KEYS, Native.resealSlot(from, Arrays.copyOfRange(bytes, KEYS, CHECKSUM), to));
    }
    slot.put(CHECKSUM, Hashing.sha256().hashBytes(cheap, 0, CHECKSUM).asBytes());
    Files.write(file, cheap);
  }

  private static Native.Factors factors(byte[] bytes, String password) {
    ByteBuffer slot = ByteBuffer.wrap(bytes);
    return new Native.Factors(
        Protection.SOFTWARE.code,
        Arrays.copyOfRange(bytes, DEVICE_SECRET, DEVICE_SECRET + Native.KEY_SIZE),
        new Password(password).toDirectUtf8(),
        Arrays.copyOfRange(bytes, SALT, SALT + 16),
        slot.getInt(COST),
        slot.getInt(COST + 4),
        slot.getInt(COST + 8),
        null);
  }
}
