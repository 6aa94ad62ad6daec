package coffer.vault;

import coffer.sgx.Gcm;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;
import org.cryptomator.cryptolib.api.Masterkey;

/** Format 8's {@code SIV_GCM}: headers and chunks through OpenSSL, and names through cryptolib. */
final class GcmCryptor extends CryptomatorCryptor implements FileHeaderCryptor {
  private static final int KEY_SIZE = 32;
  private static final int PAYLOAD_SIZE = Long.BYTES + KEY_SIZE;
  private static final int HEADER_SIZE = PAYLOAD_SIZE + Gcm.OVERHEAD;
  private static final int CHUNK_SIZE = 32_768;
  private static final long RESERVED = -1;
  private static final byte[] NOTHING = {};

  private final byte[] masterKey;
  private final SecureRandom random;
  // A header's payload and then its stored form. Its monitor guards it.
  private final ByteBuffer scratch = ByteBuffer.allocateDirect(PAYLOAD_SIZE + HEADER_SIZE);

  /** Takes over the cryptor, which has taken over the key. */
  GcmCryptor(Cryptor names, Masterkey key, SecureRandom random) {
    super(names);
    this.masterKey = Arrays.copyOf(key.getEncoded(), KEY_SIZE); // The half that encrypts.
    this.random = random;
  }

  @Override
  public void seal(
      FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    Header own = (Header) header;
    for (long index = firstBlock; plain.hasRemaining(); index++) {
      Gcm.seal(own.key, own.associated(index), take(plain, CHUNK_SIZE), sealed);
    }
  }

  @Override
  public void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    Header own = (Header) header;
    for (long index = firstBlock; sealed.hasRemaining(); index++) {
      Gcm.open(own.key, own.associated(index), take(sealed, CHUNK_SIZE + Gcm.OVERHEAD), plain);
    }
  }

  @Override
  public FileHeader create() {
    Header header = new Header();
    random.nextBytes(header.key);
    synchronized (scratch) {
      scratch.clear().putLong(RESERVED).put(header.key);
      Gcm.seal(masterKey(), NOTHING, scratch.slice(0, PAYLOAD_SIZE), scratch);
      scratch.get(PAYLOAD_SIZE, header.stored).put(0, new byte[PAYLOAD_SIZE]);
    }
    return header;
  }

  @Override
  public int headerSize() {
    return HEADER_SIZE;
  }

  @Override
  public ByteBuffer encryptHeader(FileHeader header) {
    return ByteBuffer.wrap(((Header) header).stored.clone());
  }

  @Override
  public FileHeader decryptHeader(ByteBuffer stored) {
    Header header = new Header();
    stored.get(stored.position(), header.stored);
    synchronized (scratch) {
      scratch.clear().put(PAYLOAD_SIZE, header.stored);
      Gcm.open(masterKey(), NOTHING, scratch.slice(PAYLOAD_SIZE, HEADER_SIZE), scratch);
      scratch.get(Long.BYTES, header.key).put(0, new byte[PAYLOAD_SIZE]);
    }
    return header;
  }

  @Override
  public FileHeaderCryptor fileHeaderCryptor() {
    return this;
  }

  @Override
  public void destroy() {
    synchronized (scratch) {
      cryptolib.destroy();
      Arrays.fill(masterKey, (byte) 0);
    }
  }

  /** A straggler must not seal a header under a key of zeros. */
  private byte[] masterKey() {
    if (isDestroyed()) {
      throw new IllegalStateException("The vault is locked");
    }
    return masterKey;
  }

  @SuppressWarnings("deprecation") // The interface's only methods are deprecated.
  private static final class Header implements FileHeader {
    final byte[] stored = new byte[HEADER_SIZE];
    final byte[] key = new byte[KEY_SIZE];

    /** A chunk is bound to its index and to the header's nonce. */
    byte[] associated(long index) {
      return ByteBuffer.allocate(Long.BYTES + Gcm.NONCE_SIZE)
          .putLong(index)
          .put(stored, 0, Gcm.NONCE_SIZE)
          .array();
    }

    @Override
    public long getReserved() {
      return RESERVED;
    }

    @Override
    public void setReserved(long reserved) {
      throw new UnsupportedOperationException("A header is sealed when it is made");
    }
  }
}
