package coffer.sgx;

import static coffer.sgx.JdkReader.ascii;
import static coffer.sgx.JdkReader.take;

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.KDF;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.HKDFParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Works out a new vault's keys without the enclave, for a test to search for. Each is confirmed by
 * opening something with it.
 */
public final class VaultSecrets {
  private static final int HEADER_SIZE = 48;
  private static final int STORED_BLOCK_SIZE = 32_796;
  private static final int DEVICE_SECRET_AT = 39;

  private final JdkReader reader;

  public VaultSecrets(Path firstRecord, String recoveryWords) throws Exception {
    reader = new JdkReader(Files.readAllBytes(firstRecord), RecoveryKey.parse(recoveryWords).bytes);
  }

  public byte[] nameKey() {
    return reader.nameKey;
  }

  public byte[] contentKey() {
    return reader.contentKey;
  }

  public byte[] fileKey(Path stored) throws Exception {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(stored));
    byte[] header = take(file, HEADER_SIZE);
    reader.openBlock(header, 0, take(file, Math.min(file.remaining(), STORED_BLOCK_SIZE)));
    return reader.fileKey(header);
  }

  /** The keys in and around a slot with software protection, by name. */
  public static Map<String, byte[]> ofSlot(Path file, byte[] stretchedPassword) throws Exception {
    ByteBuffer slot = ByteBuffer.wrap(Files.readAllBytes(file)).position(DEVICE_SECRET_AT);
    byte[] slotKey = hkdf(take(slot, Native.KEY_SIZE), stretchedPassword, "coffer/1 slot");
    take(slot, Native.ID_SIZE);
    Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
    var nonce = new GCMParameterSpec(128, take(slot, 12));
    gcm.init(Cipher.DECRYPT_MODE, new SecretKeySpec(slotKey, "AES"), nonce);
    byte[] seed = Arrays.copyOfRange(gcm.doFinal(take(slot, 80)), 32, 64);

    Map<String, byte[]> keys = new LinkedHashMap<>();
    keys.put("stretched password", stretchedPassword);
    keys.put("slot key", slotKey);
    keys.put("seed", seed);
    keys.put("signing key", hkdf(seed, new byte[32], "coffer/1 signing key\0"));
    keys.put("agreement key", hkdf(seed, new byte[32], "coffer/1 agreement key\0"));
    return keys;
  }

  private static byte[] hkdf(byte[] key, byte[] salt, String info) throws Exception {
    return KDF.getInstance("HKDF-SHA256")
        .deriveData(
            HKDFParameterSpec.ofExtract().addIKM(key).addSalt(salt).thenExpand(ascii(info), 32));
  }
}
