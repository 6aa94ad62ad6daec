package coffer.convert;

import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import coffer.fs.Namespace;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.LongConsumer;

/**
 * The one file or link that is being written, under a name of its own at the top of the copy. It
 * gets its real name only once it has been read back, so no real name holds half a file.
 */
final class Draft {
  private static final int MODE = 0600;

  private final OpenEntry top;
  private final String name;
  // Never the same name: a draft that was left behind is written to, and so would the file be.
  private final String linkName;
  private final Namespace namespace;
  private final ByteBuffer run = ByteBuffer.allocateDirect(FileHandle.MAX_READ);

  Draft(OpenEntry top, String name) {
    this.top = top;
    this.name = name;
    this.linkName = name + "-link";
    this.namespace = top.fs().namespace();
  }

  boolean isCalled(String other) {
    return other.equals(name) || other.equals(linkName);
  }

  /**
   * Copies and verifies a file or link, going on from what an interrupted run left.
   *
   * @param progress told how many of the original's bytes the work so far amounts to
   */
  OpenEntry write(Original original, LongConsumer progress) throws IOException {
    long size = original.stat().size();
    OpenEntry draft =
        switch (original.type()) {
          case Stat.REGULAR -> file(original, at -> progress.accept(at / 2));
          case Stat.LINK -> link(original);
          case Stat.FIFO, Stat.SOCKET -> special(original);
          default ->
              throw new Source.Unreadable(Outcome.Kind.UNREADABLE, Messages.get("source.device"));
        };
    try {
      OpenEntry written = draft.refreshed();
      if (!isSame(original, written, at -> progress.accept((size + at) / 2))) {
        throw Source.changed();
      }
      return written;
    } catch (IOException | RuntimeException e) {
      draft.close();
      throw e;
    }
  }

  void moveTo(OpenEntry directory, String realName, boolean replace) throws IOException {
    namespace.rename(top.node(), name, directory.node(), realName, replace);
  }

  /** Gives a copy one more name, for {@link #moveLinkTo}. Returns false if the store cannot. */
  boolean linkTo(OpenEntry copy) throws IOException {
    discard(linkName);
    try {
      new OpenEntry(top.fs(), namespace.link(copy.node(), top.node(), linkName)).close();
      return true;
    } catch (PosixException e) {
      e.throwUnless(Errno.EPERM, Errno.EOPNOTSUPP, Errno.ENOSYS, Errno.EMLINK);
      return false;
    }
  }

  void moveLinkTo(OpenEntry directory, String realName, boolean replace) throws IOException {
    namespace.rename(top.node(), linkName, directory.node(), realName, replace);
  }

  void discard() throws IOException {
    discard(name);
    discard(linkName);
  }

  boolean isSame(Original original, OpenEntry copy, LongConsumer progress) throws IOException {
    long size = copy.stat().size();
    return original.type() == copy.type()
        && (copy.stat().isSpecial()
            || (original.stat().size() == size && commonLength(original, copy, progress) == size));
  }

  /** How far two files agree from their start; for links, all or nothing. */
  long commonLength(Original original, OpenEntry copy, LongConsumer progress) throws IOException {
    if (!original.stat().isRegular() || !copy.stat().isRegular()) {
      boolean same =
          original.type() == Stat.LINK
              && copy.type() == Stat.LINK
              && Arrays.equals(Source.read(original::readLink), copy.readLink());
      return same ? original.stat().size() : 0;
    }
    try (Original.Contents from = Source.read(original::open);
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

  private void discard(String draft) throws IOException {
    try (OpenEntry left = top.child(draft)) {
      if (left != null) {
        namespace.unlink(top.node(), draft);
      }
    }
  }

  private OpenEntry special(Original original) throws IOException {
    Stat stat = original.stat();
    discard();
    return new OpenEntry(
        top.fs(), namespace.createSpecial(top.node(), name, stat.mode(), stat.owner()));
  }

  private OpenEntry link(Original original) throws IOException {
    byte[] target = Source.read(original::readLink);
    discard();
    return new OpenEntry(
        top.fs(), namespace.createLink(top.node(), name, target, original.stat().owner()));
  }

  private OpenEntry file(Original original, LongConsumer progress) throws IOException {
    try (Original.Contents from = Source.read(original::open)) {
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
        while (at <= original.stat().size() && fill(from, at)) { // It may grow without end.
          int length = run.limit();
          to.write(at, run);
          at += length;
          progress.accept(at);
        }
      } catch (IOException | RuntimeException e) {
        draft.close();
        throw e;
      }
      return draft;
    }
  }

  /** How much of a draft that was left behind is right. If none is, it is gone afterwards. */
  private long reusable(Original original, LongConsumer progress) throws IOException {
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
  private boolean fill(Original.Contents from, long offset) throws Source.Unreadable {
    return Source.read(
        () -> {
          from.read(run.clear(), offset);
          return run.flip().hasRemaining();
        });
  }
}
