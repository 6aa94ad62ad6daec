package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import coffer.fs.Namespace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * The one file or link that is being written, under a name of its own at the top of the new vault.
 * It gets its real name only once it has been read back, so no real name holds half a file.
 */
final class Draft {
  private static final int MODE = 0600;

  private final OpenEntry top;
  private final String name;
  private final Namespace namespace;
  private final ByteBuffer run = ByteBuffer.allocateDirect(FileHandle.MAX_READ);

  Draft(CryptoFileSystem target, String name) throws IOException {
    this.top = OpenEntry.root(target);
    this.name = name;
    this.namespace = target.namespace();
  }

  /**
   * Copies and verifies a file or link, going on from what an interrupted run left.
   *
   * @param progress told how many of the original's bytes the work so far amounts to
   */
  OpenEntry write(OpenEntry original, LongConsumer progress) throws IOException {
    long size = original.stat().size();
    OpenEntry draft =
        original.isLink() ? link(original) : file(original, at -> progress.accept(at / 2));
    OpenEntry written = new OpenEntry(draft.fs(), draft.node(), draft.node().attributes());
    if (written.stat().size() != size
        || commonLength(original, written, at -> progress.accept((size + at) / 2)) != size) {
      written.close();
      throw Source.changed();
    }
    return written;
  }

  void moveTo(OpenEntry directory, String realName, boolean replace) throws IOException {
    namespace.rename(top.node(), name, directory.node(), realName, replace);
  }

  void discard() throws IOException {
    try (OpenEntry left = top.child(name)) {
      if (left != null) {
        namespace.unlink(top.node(), name);
      }
    }
  }

  /** How far two files agree from their start; for links, all or nothing. */
  long commonLength(OpenEntry original, OpenEntry copy, LongConsumer progress) throws IOException {
    if (original.isLink() || copy.isLink()) {
      boolean same =
          original.isLink()
              && copy.isLink()
              && Arrays.equals(Source.read(original.node()::readLink), copy.node().readLink());
      return same ? original.stat().size() : 0;
    }
    try (FileHandle from = open(original);
        FileHandle to = copy.node().open(false, false)) {
      long at = 0;
      while (fill(from, at)) {
        int differs = run.mismatch(to.read(at, run.limit()));
        if (differs >= 0) {
          return at + differs;
        }
        at += run.limit();
        progress.accept(at);
      }
      return at;
    }
  }

  private OpenEntry link(OpenEntry original) throws IOException {
    byte[] target = Source.read(original.node()::readLink);
    discard();
    return new OpenEntry(
        top.fs(), namespace.createLink(top.node(), name, target, original.stat().owner()));
  }

  private OpenEntry file(OpenEntry original, LongConsumer progress) throws IOException {
    try (FileHandle from = open(original)) {
      long at = reusable(original, progress);
      OpenEntry draft = at > 0 ? top.child(name) : null;
      FileHandle to;
      if (draft != null) {
        to = draft.node().open(true, false);
      } else {
        at = 0;
        Namespace.Created made =
            namespace.createFile(top.node(), name, MODE, original.stat().owner());
        draft = new OpenEntry(top.fs(), made.found());
        to = made.handle();
      }
      try (to) {
        if (at > 0) {
          to.truncate(at);
        }
        while (fill(from, at)) {
          int length = run.limit();
          to.write(at, run);
          at += length;
          progress.accept(at);
        }
      }
      return draft;
    }
  }

  /** How much of a draft that was left behind is right. If none is, it is gone afterwards. */
  private long reusable(OpenEntry original, LongConsumer progress) throws IOException {
    long length = 0;
    try (OpenEntry left = top.child(name)) {
      if (left == null) {
        return 0;
      }
      length = commonLength(original, left, progress);
    } catch (DamageException _) {
      // Torn by the interruption.
    }
    if (length == 0) {
      discard();
    }
    return length;
  }

  /** Into our own buffer, since the next call on either vault overwrites the one that it lends. */
  private boolean fill(FileHandle from, long offset) throws Source.Unreadable {
    run.clear().put(Source.read(() -> from.read(offset, run.capacity()))).flip();
    return run.hasRemaining();
  }

  private static FileHandle open(OpenEntry original) throws Source.Unreadable {
    return Source.read(() -> original.node().open(false, false));
  }
}
