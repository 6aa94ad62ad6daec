package coffer.core.content;

import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Space;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Supplier;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * Random access to the plain bytes of one stored file. Every write goes straight to the backing
 * file. Reads may run in parallel; any other call needs the file to itself.
 */
public final class ContentFile {
  private static final long MAX_SIZE = 1L << 60;
  // Space that was reserved and never filled stays taken, so it is at most this part of a file.
  private static final int SPARE_SHARE = 64;
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
  private static final byte[] ZEROS = new byte[32_768];

  private final BatchCryptor cryptor;
  private final Geometry geometry;
  private final int block;
  private final FileKind kind;
  private final Descriptor backing;
  private final Supplier<String> storedPath;

  public final WriteGuard guard;

  /** Null without a journal. */
  public final @Nullable BlockVerifier verifier;

  /** Told of every block that is read or stored. */
  public SeenBlocks seen;

  /** The version before, if it still needs the blocks that are overwritten. */
  public @Nullable OldBlockSink edit;

  private @Nullable FileHeader header;
  private volatile long size;
  // Starts with the plain bytes after the last whole block. So an append reads nothing, and one
  // that fails can put back the block that it tore.
  private byte[] tail = new byte[0];

  /** Unusable until {@link #load} or {@link #reset} has succeeded. */
  public ContentFile(
      BatchCryptor cryptor,
      Geometry geometry,
      FileKind kind,
      Descriptor backing,
      WriteGuard guard,
      @Nullable BlockVerifier verifier,
      Supplier<String> storedPath) {
    this.cryptor = cryptor;
    this.geometry = geometry;
    this.block = geometry.block;
    this.kind = kind;
    this.backing = backing;
    this.guard = guard;
    this.verifier = verifier;
    this.storedPath = storedPath;
    this.seen = new SeenBlocks(geometry);
  }

  public long size() {
    return size;
  }

  /** The plain bytes after the last whole block, until the next change. */
  public ByteBuffer tail() {
    return ByteBuffer.wrap(tail, 0, (int) (size % block)).asReadOnlyBuffer();
  }

  /** Whether more may be sealed under its header. */
  public boolean isCurrent() {
    return cryptor.isCurrent(header());
  }

  /** Whether reading from here on needs nothing of the backing file. */
  public boolean isInMemory(long offset) {
    return offset >= size - size % block;
  }

  /** Reads the header and authenticates the last block, so that a cut file fails here. */
  public Stat load() throws IOException {
    Stat stat = backing.place().stat();
    if (!stat.isRegular() || !geometry.isPossible(stat.size())) {
      throw damage(Messages.get("file.cutShort"));
    }
    long newSize = geometry.size(stat.size());
    long last = newSize / block;
    int tailSize = (int) (stat.size() - geometry.offsetOfBlock(last));
    ByteBuffer stored = Buffers.stored();
    if (last == 0) {
      readStored(backing::read, stored, 0, geometry.header + tailSize);
    } else {
      readStored(backing::read, stored, 0, geometry.header);
      readStored(backing::read, stored, geometry.offsetOfBlock(last), tailSize);
    }
    FileHeader newHeader;
    try {
      newHeader = cryptor.readHeader(stored.slice(0, geometry.header), kind);
    } catch (AuthenticationFailedException e) {
      throw damage(Messages.get("file.header"), e);
    }
    ByteBuffer plain = Buffers.plain();
    if (tailSize > 0) {
      open(newHeader, last, stored.slice(geometry.header, tailSize), plain);
    }
    header = newHeader;
    guard.loaded(stored.slice(0, geometry.header));
    if (verifier != null) {
      verifier.loaded(stored, newSize);
    }
    endWith(plain.flip(), newSize);
    return stat;
  }

  /** Fills an empty backing file, in one write. */
  public void create(ByteBuffer contents) throws IOException {
    begin(contents, false);
  }

  /** Empties the file under a new header, whatever it held. */
  void reset() throws IOException {
    keep(backing::read, 0, Long.MAX_VALUE);
    begin(NOTHING, true);
  }

  private void begin(ByteBuffer contents, boolean reset) throws IOException {
    if (!cryptor.canWrite()) {
      throw new PosixException(Errno.EROFS);
    }
    guard.create(
        kind,
        reset,
        (newHeader, storedHeader) -> {
          ByteBuffer plain = Buffers.plain().put(contents).flip();
          ByteBuffer stored = Buffers.stored().put(storedHeader);
          cryptor.seal(newHeader, 0, plain, true, stored);
          if (reset) {
            replaceAll(stored.flip());
          } else {
            store(stored.flip(), 0);
          }
          header = newHeader;
          endWith(plain.rewind(), plain.limit());
        });
  }

  private void replaceAll(ByteBuffer stored) throws IOException {
    ByteBuffer old = backing.readAt(0, stored.limit(), Buffers.old());
    try {
      backing.write(stored.duplicate(), 0);
      backing.truncate(stored.limit());
    } catch (IOException e) {
      throw undo(e, () -> backing.write(old, 0));
    }
    wrote(stored, 0);
  }

  /** Returns this thread's buffer, which its next call on any file overwrites. */
  public ByteBuffer read(long offset, int length) throws IOException {
    ByteBuffer plain = Buffers.plain();
    if (offset >= size || length == 0) {
      return plain.limit(0);
    }
    long end = Math.min(size, offset + Math.min(length, Buffers.MAX_REQUEST));
    long first = offset / block;
    readBlocks(backing::read, first, Math.ceilDiv(end, block), plain);
    return plain.limit((int) (end - first * block)).position((int) (offset - first * block));
  }

  public void write(long offset, ByteBuffer data) throws IOException {
    if (offset > MAX_SIZE) {
      throw new PosixException(Errno.EFBIG);
    }
    if (offset > size && data.hasRemaining()) {
      extend(offset);
    }
    for (long at = offset; data.hasRemaining(); ) {
      int length = Math.min(data.remaining(), Buffers.MAX_REQUEST);
      writeRun(at, length, data.slice(data.position(), length));
      data.position(data.position() + length);
      at += length;
    }
  }

  /** Whether this write only appends, and the disk has now promised the space for it. */
  public boolean reserveAppend(long offset, int length) throws IOException {
    if (offset != size) {
      return false;
    }
    // Its disk may be full too.
    guard.write(backing::read, size, size / block, size / block + 1, () -> {});
    long start = geometry.storedSize(size);
    return backing.reserve(start, geometry.storedSize(size + length) - start);
  }

  /** Whether such writes are cheaper in a batch. Without the file to itself, it is a guess. */
  public boolean gainsByWaiting(long offset, int length) {
    return offset == size
        ? size / SPARE_SHARE >= 2L * length
        : offset + length <= size - size % block && guard.waitsForDisk();
  }

  /** As {@link coffer.fs.FileHandle#promise}. */
  public int promise(long offset, int length, int most) throws IOException {
    if (!gainsByWaiting(offset, length)) {
      return 0;
    }
    if (offset == size) {
      int ahead = (int) Math.min(most, size / SPARE_SHARE);
      return reserveAppend(offset, ahead) ? ahead : 0;
    }
    long first = offset / block;
    long limit = Math.ceilDiv(offset + length, block);
    if (guard.isReadyFor(first, limit)) {
      return 0;
    }
    ReplacedBytes old = replaced(first, limit);
    readBlocks(old, first, limit, Buffers.plain());
    guard.prepare(old, size, first, limit);
    return length;
  }

  public void truncate(long newSize) throws IOException {
    if (newSize == 0) {
      reset();
    } else if (newSize > size) {
      extend(newSize);
    } else {
      shrink(newSize);
    }
  }

  /** There are no holes: a gap is stored as sealed zeros. All of it is written, or none. */
  public void extend(long newSize) throws IOException {
    long oldSize = size;
    requireRoom(newSize);
    try {
      while (size < newSize) {
        writeRun(size, (int) Math.min(newSize - size, Buffers.MAX_REQUEST - size % block), null);
      }
    } catch (IOException e) {
      if (size > oldSize) {
        shrink(oldSize);
      }
      throw e;
    }
  }

  /** Leaves the file as it is. */
  public void reserve(long newSize) throws IOException {
    if (newSize > size) {
      requireRoom(newSize);
      long start = geometry.storedSize(size);
      backing.requireReserved(start, geometry.storedSize(newSize) - start);
    }
  }

  /** Only what is within the file. */
  public void zero(long offset, long length) throws IOException {
    long end = offset + Math.min(length, size - offset);
    for (long at = offset, step; at < end; at += step) {
      step = Math.min(end - at, Buffers.MAX_REQUEST - at % block);
      writeRun(at, (int) step, null);
    }
  }

  private void requireRoom(long newSize) throws PosixException {
    if (newSize > MAX_SIZE) {
      throw new PosixException(Errno.EFBIG);
    }
    if (newSize - size > Buffers.MAX_REQUEST) {
      // Finding out by trying would fill the disk under every other program first.
      Space space = backing.space();
      long needed = (newSize - size) / Math.max(1, space.blockSize());
      if (space.blocks() > 0 && needed > space.freeBlocks()) {
        throw new PosixException(needed > space.blocks() ? Errno.EFBIG : Errno.ENOSPC);
      }
    }
  }

  private void shrink(long newSize) throws IOException {
    long last = newSize / block;
    ReplacedBytes old = replaced(last, last + 1);
    keep(old, last, Long.MAX_VALUE);
    ByteBuffer plain = Buffers.plain();
    readBlocks(old, last, Math.ceilDiv(newSize, block), plain);
    ByteBuffer end = sealEnd(plain.position(0).limit((int) (newSize % block)), newSize);
    guard.cut(
        last,
        end,
        () -> {
          overwrite(old, end, last, /* cuts= */ true);
          endWith(plain.rewind(), newSize);
        });
  }

  /** Seals {@code plain} as the last block of a file of this size. */
  private ByteBuffer sealEnd(ByteBuffer plain, long newSize) {
    ByteBuffer stored = Buffers.stored();
    cryptor.seal(header(), newSize / block, plain, true, stored);
    return stored.flip();
  }

  /** One sealing and one backing write. {@code offset <= size}; null data stands for zeros. */
  private void writeRun(long offset, int length, @Nullable ByteBuffer data) throws IOException {
    long first = offset / block;
    long end = offset + length;
    long newSize = Math.max(size, end);
    long runEnd = Math.min(Math.ceilDiv(end, block) * block, newSize);
    boolean last = runEnd > size - size % block;
    long limit = last ? newSize / block + 1 : runEnd / block;
    ReplacedBytes old = replaced(first, limit);
    if (offset == size && edit != null) {
      edit.growing(old, first);
    } else {
      keep(old, first, last ? Long.MAX_VALUE : limit);
    }
    int before = (int) (offset - first * block);
    ByteBuffer plain;
    if (before == 0 && end == runEnd && data != null && data.isDirect()) {
      plain = data;
    } else {
      plain = Buffers.plain();
      if (before > 0) {
        readBlocks(old, first, first + 1, plain);
      }
      long edge = end / block;
      if (end < runEnd && (before == 0 || edge > first)) {
        readBlocks(old, edge, edge + 1, plain.position((int) (edge - first) * block));
      }
      fill(plain.position(before), length, data);
      plain.position(0).limit((int) (runEnd - first * block));
    }
    ByteBuffer stored = Buffers.stored();
    cryptor.seal(header(), first, plain, last, stored);
    guard.write(
        old,
        size,
        first,
        limit,
        () -> {
          overwrite(old, stored.flip(), first, /* cuts= */ false);
          if (last) {
            endWith(plain.rewind(), newSize);
          }
        });
  }

  /** A full disk can stop a write halfway through an old block, which is then put back. */
  private void overwrite(ReplacedBytes replaced, ByteBuffer stored, long first, boolean cuts)
      throws IOException {
    long start = geometry.offsetOfBlock(first);
    long tailStart = geometry.offsetOfBlock(size / block);
    long end = start + stored.remaining();
    ByteBuffer old = start < tailStart ? replaced.slice(start, Math.min(end, tailStart)) : NOTHING;
    try {
      store(stored, start);
      if (cuts) {
        backing.truncate(end);
      }
    } catch (IOException e) {
      throw undo(
          e,
          () -> {
            if (end > tailStart) {
              backing.truncate(geometry.storedSize(size)); // First, to free what the write took.
              ByteBuffer plain = Buffers.plain().put(tail, 0, (int) (size % block));
              store(sealEnd(plain.flip(), size), tailStart);
            }
            if (start < tailStart) {
              store(old, start);
            }
          });
    }
  }

  private ReplacedBytes replaced(long first, long limit) {
    long end = Math.min(geometry.offsetOfBlock(limit), geometry.storedSize(size));
    return new ReplacedBytes(backing, geometry.offsetOfBlock(first), end);
  }

  private void keep(StoredBytes old, long first, long limit) {
    if (edit != null) {
      edit.save(old, first, limit);
    }
  }

  private IOException undo(IOException failure, Step puttingBack) {
    try {
      puttingBack.run();
    } catch (IOException again) {
      failure.addSuppressed(again);
      guard.leftTorn();
    }
    return failure;
  }

  /** Appends the plain bytes of the blocks from {@code first} up to {@code limit}. */
  private void readBlocks(StoredBytes from, long first, long limit, ByteBuffer plain)
      throws IOException {
    long whole = Math.min(limit, size / block);
    if (first < whole) {
      long start = geometry.offsetOfBlock(first);
      ByteBuffer stored = Buffers.stored();
      readStored(from, stored, start, (int) (geometry.offsetOfBlock(whole) - start));
      open(header(), first, stored.flip(), plain);
      if (verifier != null) {
        verifier.verify(stored, first);
      }
    }
    if (limit > whole) {
      plain.put(tail, 0, (int) (size % block));
    }
  }

  private void readStored(StoredBytes from, ByteBuffer stored, long offset, int length)
      throws IOException {
    int start = stored.position();
    from.read(stored.limit(start + length), offset);
    if (stored.hasRemaining() || !seen.read(stored.slice(start, length), offset)) {
      throw damage(Messages.get("file.changedWhileOpen"));
    }
  }

  private void store(ByteBuffer stored, long offset) throws IOException {
    try {
      backing.write(stored.duplicate(), offset);
    } catch (IOException e) {
      seen.wrote(stored, offset, /* whole= */ false);
      throw e;
    }
    wrote(stored, offset);
  }

  private void wrote(ByteBuffer stored, long offset) {
    seen.wrote(stored, offset, /* whole= */ true);
    if (verifier != null) {
      verifier.wrote(stored, offset);
    }
  }

  private void open(FileHeader with, long first, ByteBuffer stored, ByteBuffer plain)
      throws DamageException {
    try {
      cryptor.open(with, first, stored, plain);
    } catch (MissingKeyException e) {
      throw damage(Messages.get("file.noKey"), e);
    } catch (AuthenticationFailedException e) {
      throw damage(Messages.get("file.block", first * block), e);
    }
  }

  /** Records the size, and the tail from the end of {@code plain}. */
  private void endWith(ByteBuffer plain, long newSize) {
    int length = (int) (newSize % block);
    if (tail.length < length) {
      tail = new byte[Math.min(block, Math.max(length, 2 * tail.length))];
    }
    plain.get(plain.limit() - length, tail, 0, length);
    size = newSize;
    if (verifier != null) {
      verifier.resized(newSize);
    }
  }

  private static void fill(ByteBuffer plain, int length, @Nullable ByteBuffer data) {
    if (data != null) {
      plain.put(data);
      return;
    }
    for (int left = length; left > 0; left -= ZEROS.length) {
      plain.put(ZEROS, 0, Math.min(left, ZEROS.length));
    }
  }

  private FileHeader header() {
    return Objects.requireNonNull(header, "Neither loaded nor reset");
  }

  private DamageException damage(String problem) {
    return damage(problem, new AuthenticationFailedException(problem));
  }

  /** Such a cause says that it is about these stored bytes, and ends with them. */
  private DamageException damage(String problem, AuthenticationFailedException cause) {
    String told = guard.mayBeTorn() ? Messages.get("file.mayBeTorn", problem) : problem;
    DamageException damage = new DamageException(storedPath.get(), told);
    damage.initCause(cause);
    return damage;
  }
}
