package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.index.Row;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;

/** A row whose checksum holds. SQLite has none, and a wrong row would pass for tampering. */
final class StoredRow {
  final byte[] key;

  /** Starts with the checksum. */
  final byte[] value;

  StoredRow(Row row) throws DamagedIndex {
    value = row.bytes(0);
    key = row.bytes(1);
    if (value.length < Integer.BYTES || ByteBuffer.wrap(value).getInt() != checksum(key, value)) {
      throw new DamagedIndex(null);
    }
  }

  static int checksum(byte[] key, byte[] value) {
    CRC32C crc = new CRC32C();
    crc.update(key);
    crc.update(value, Integer.BYTES, value.length - Integer.BYTES);
    return (int) crc.getValue();
  }

  /** The least key that is greater. */
  byte[] successor() {
    return Arrays.copyOf(key, key.length + 1);
  }
}
