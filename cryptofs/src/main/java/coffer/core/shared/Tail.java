package coffer.core.shared;

import coffer.journal.Version;
import coffer.sgx.BatchCryptor;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * Stands for a last block that was only appended to. Any later form of that block starts with its
 * plain bytes, so a keyed hash of those is all that has to be kept.
 *
 * @param size of the whole file, in plain bytes
 * @param nonce that the block had, in hex
 */
public record Tail(long size, String nonce, String hash) {
  /** The key comes from the name key, under an id that no directory has. */
  public static HashFunction hashFunction(BatchCryptor cryptor) {
    BaseEncoding hex = BaseEncoding.base16();
    String secret =
        cryptor
            .fileNameCryptor()
            .encryptFilename(hex, "history tail key", new byte[] {(byte) 0xff});
    return Hashing.hmacSha256(hex.decode(secret));
  }

  public static String hash(HashFunction function, ByteBuffer plain) {
    return function.hashBytes(plain.duplicate()).toString().substring(0, 32);
  }

  public static Tail readFrom(DataInput in) throws IOException {
    return new Tail(in.readLong(), in.readUTF(), in.readUTF());
  }

  public void writeTo(DataOutput out) throws IOException {
    out.writeLong(size);
    out.writeUTF(nonce);
    out.writeUTF(hash);
  }

  boolean isOf(Version version) {
    return size == version.size()
        && nonce.startsWith(HexFormat.of().toHexDigits(version.markOf(size / Version.BLOCK)));
  }
}
