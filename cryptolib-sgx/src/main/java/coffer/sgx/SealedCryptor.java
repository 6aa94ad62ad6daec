package coffer.sgx;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;
import org.cryptomator.cryptolib.api.FileHeaderCryptor;
import org.cryptomator.cryptolib.api.FileNameCryptor;
import org.cryptomator.cryptolib.api.Masterkey;

/** An unlocked sealed vault. It holds the name key; the content keys stay in the enclave. */
public final class SealedCryptor implements BatchCryptor {
  /** Keeps a cryptor up with a roster that changes while it is unlocked. */
  public interface RosterFeed {
    /**
     * Calls {@link #update} if the roster has changed.
     *
     * @param now whether to look even if it has just done so
     */
    void poll(boolean now);

    /** False while the roster cannot be read, since it may hold a revocation. */
    default boolean isKnown() {
      return true;
    }

    default void close() {}
  }

  private final EnclaveSession session;
  private final Masterkey nameKey;
  private final SealedNames names;
  private final SealedHeaders headers;
  private final SealedBlocks blocks;
  private volatile RosterFeed feed = _ -> {};
  private volatile byte[] currentEpochs = {};
  private volatile byte[] lastRoster = {};

  SealedCryptor(long handle, Masterkey nameKey) {
    this.session = new EnclaveSession(handle);
    this.nameKey = nameKey;
    this.names = new SealedNames(nameKey);
    this.headers = new SealedHeaders(session);
    this.blocks = new SealedBlocks(session);
  }

  /** Takes the feed over, and closes it when it is destroyed. */
  public void follow(RosterFeed newFeed) {
    feed = newFeed;
  }

  /**
   * Takes the keys from the whole roster as it is now. If that fails, nothing can be written until
   * it succeeds.
   *
   * @return a record that the roster needs, to be stored in the vault and then given back here
   */
  public synchronized Optional<RosterRecord> update(Collection<RosterRecord> roster) {
    byte[] records = RosterRecord.join(roster);
    byte[] result;
    try {
      result =
          session.call(handle -> Native.update(handle, records, Instant.now().getEpochSecond()));
      lastRoster = records;
    } catch (EnclaveException e) {
      currentEpochs = new byte[0];
      throw e;
    }
    int end = 1 + result[0] * Native.EPOCH_SIZE;
    currentEpochs = Arrays.copyOfRange(result, 1, end);
    return RosterRecord.of(Arrays.copyOfRange(result, end, result.length));
  }

  /** Signs the hash of a journal's envelope as this device. */
  public byte[] sign(byte[] hash) {
    return session.call(handle -> Native.sign(handle, hash));
  }

  /** The same for the hash of a head, which is for a witness. */
  public byte[] signHead(byte[] hash) {
    return session.call(handle -> Native.signHead(handle, hash));
  }

  /** What every member has, and proves its membership to a witness with. It opens nothing. */
  public byte[] witnessSecret() {
    return Hashing.hmacSha256(nameKey.getEncoded())
        .hashString("coffer/1 witness secret", US_ASCII)
        .asBytes();
  }

  /** Signs an in-toto statement of at most 8 MiB as this device, for a DSSE envelope: r, then s. */
  public byte[] signStatement(byte[] statement) {
    return session.call(handle -> Native.signStatement(handle, statement));
  }

  /** From now on, a call that finds the SGX enclave lost waits for {@link Slot#resume}. */
  public void waitWhenLost() {
    session.startWaiting();
  }

  /** From now on it fails, as do those that wait. */
  public void failWhenLost() {
    session.stopWaiting();
  }

  /** Whether SGX has lost the keys, as it does when the computer sleeps. This never waits. */
  public boolean isLost() {
    return session.isLost();
  }

  /** {@code unlock} takes the roster. A call that waits may hold this object's monitor. */
  void resume(ToLongFunction<byte[]> unlock) {
    session.renew(unlock.applyAsLong(lastRoster));
  }

  @Override
  public boolean canWrite() {
    feed.poll(false);
    return currentEpochs.length > 0 && feed.isKnown();
  }

  @Override
  public boolean isCurrent(FileHeader header) {
    feed.poll(false);

    byte[] bytes = SealedHeaders.bytesOf(header);
    byte[] epochs = currentEpochs;
    int size = Native.EPOCH_SIZE;
    for (int at = 0; at < epochs.length; at += size) {
      if (Arrays.equals(epochs, at, at + size, bytes, Preamble.SIZE, Preamble.SIZE + size)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public FileHeader newHeader(FileKind kind) {
    feed.poll(false);
    return headers.create(kind);
  }

  @Override
  public FileHeader readHeader(ByteBuffer stored, FileKind kind) {
    return headers.read(stored, kind);
  }

  @Override
  public void seal(
      FileHeader header, long firstBlock, ByteBuffer plain, boolean last, ByteBuffer sealed) {
    blocks.seal(header, firstBlock, plain, last, sealed);
  }

  @Override
  public void open(FileHeader header, long firstBlock, ByteBuffer sealed, ByteBuffer plain) {
    try {
      blocks.open(header, firstBlock, sealed, plain);
    } catch (MissingKeyException _) {
      feed.poll(true);
      blocks.open(header, firstBlock, sealed, plain);
    }
  }

  @Override
  public FileContentCryptor fileContentCryptor() {
    return blocks;
  }

  @Override
  public FileHeaderCryptor fileHeaderCryptor() {
    return headers;
  }

  @Override
  public FileNameCryptor fileNameCryptor() {
    return names;
  }

  @Override
  public synchronized boolean isDestroyed() {
    return nameKey.isDestroyed();
  }

  @Override
  public synchronized void destroy() {
    if (!nameKey.isDestroyed()) {
      nameKey.destroy();
      feed.close();
      session.lock();
    }
  }
}
