package coffer.core.past;

import coffer.core.shared.Assembly;
import coffer.fs.FileHandle;
import coffer.journal.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An open file of a past moment. */
final class PastFile extends FileHandle {
  private static final ThreadLocal<ByteBuffer> RESULT =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(MAX_READ));

  private final PastReader reader;
  private final Version version;
  private @Nullable Assembly assembly; // Guarded by this.

  PastFile(PastReader reader, Version version) {
    this.reader = reader;
    this.version = version;
  }

  @Override
  public boolean isUnchanged() {
    return true;
  }

  @Override
  public synchronized ByteBuffer read(long offset, int length) throws IOException {
    ByteBuffer result = RESULT.get().clear().limit(Math.min(length, MAX_READ));
    assembly = reader.read(version, assembly, offset, result);
    return result.flip();
  }

  @Override
  public void sync(boolean dataOnly) {}

  @Override
  public synchronized void close() throws IOException {
    if (assembly != null) {
      assembly.close();
    }
  }

  @Override
  public void write(long offset, ByteBuffer data) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void write(long offset, ByteBuffer data, Runnable accepted) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public int promise(long offset, int length, int most) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void writePromised(long offset, ByteBuffer data) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void truncate(long size) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void allocate(long size) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void reserve(long size) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void zero(long offset, long length) throws IOException {
    throw PastNode.readOnly();
  }
}
