package coffer.core.current;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.NewHeader;
import coffer.core.store.BlockScan;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.fs.Kind;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Makes spares' files, and compares them with stored ones. */
record SpareFiles(Storage storage, SpareStore store) {
  private static final int NONCE = 12;
  private static final long WORTH_PATCHING = 1 << 20;

  static Descriptor open(Place place) throws IOException {
    return Permissions.despiteMode(place, 0400, () -> place.open(Access.READ));
  }

  /** That of its header; zero if it has none. */
  long markOf(Place place) throws IOException {
    try (Descriptor file = open(place)) {
      ByteBuffer header = file.readAt(0, storage.geometry.header, Buffers.old());
      return header.limit() < storage.geometry.header ? 0 : NewHeader.mark(header);
    }
  }

  /** Returns false if it cannot, as across file systems. */
  boolean link(Place payload, Stat stat) throws IOException {
    store.makeFolders();
    Place link = store.link(stat.inode());
    if (payload.linkAs(link)
        || (link.statIfExists() instanceof Stat had && had.inode() == stat.inode())) {
      return true;
    }
    return link.unlink() && payload.linkAs(link); // From before the home was moved.
  }

  /**
   * Returns the copy's number. {@code old} may be an earlier copy of that file, which is used up.
   */
  long copy(Place payload, long mark, @Nullable Spare old) throws IOException {
    store.makeFolders();
    long number = store.nextCopy();
    Place copy = store.copy(number);
    copy.unlink();
    try (Descriptor from = open(payload)) {
      if (old != null
          && !old.isLink()
          && old.mark() == mark
          && old.stored().size() > WORTH_PATCHING
          && store.file(old).statIfExists() != null) {
        store.file(old).renameOver(copy);
        patch(from, copy);
      } else {
        fill(from, copy);
      }
      return number;
    } catch (IOException e) {
      copy.unlink();
      throw e;
    }
  }

  boolean areAlike(Place one, Place other) throws IOException {
    try (Descriptor first = open(one);
        Descriptor second = open(other)) {
      long size = first.place().stat().size();
      boolean alike = size == second.place().stat().size();
      for (long at = 0; alike && at < size; at += Buffers.MAX_REQUEST) {
        alike =
            first
                .readAt(at, Buffers.MAX_REQUEST, Buffers.old())
                .equals(second.readAt(at, Buffers.MAX_REQUEST, Buffers.stored()));
      }
      return alike;
    }
  }

  boolean isWhole(Entry entry) throws IOException {
    FileKind kind = entry.kind() == Kind.LINK ? FileKind.LINK_TARGET : FileKind.CONTENTS;
    return Permissions.despiteMode(
            entry.payload(),
            0400,
            () -> BlockScan.whole(storage, entry.payload(), kind, (_, _) -> {}))
        .isNone();
  }

  /** Through the descriptor, which leaves the file's access time alone. */
  private static void fill(Descriptor from, Place copy) throws IOException {
    try (Descriptor to = copy.create(0600)) {
      long size = from.place().stat().size();
      for (long at = 0; at < size; at += Buffers.MAX_REQUEST) {
        to.write(from.readAt(at, Buffers.MAX_REQUEST, Buffers.old()), at);
      }
    }
  }

  /** A block that has been sealed anew has another nonce. */
  private void patch(Descriptor from, Place copy) throws IOException {
    Geometry geometry = storage.geometry;
    try (Descriptor to = copy.open(Access.READ_WRITE)) {
      long size = from.place().stat().size();
      for (long block = 0; block < geometry.blocks(size); block++) {
        long at = geometry.offsetOfBlock(block);
        if (!from.readAt(at, NONCE, Buffers.old()).equals(to.readAt(at, NONCE, Buffers.stored()))) {
          to.write(from.readAt(at, geometry.storedBlock, Buffers.old()), at);
        }
      }
      to.truncate(size);
    }
  }
}
