package coffer.core.nodes;

import coffer.core.content.Operation;
import coffer.core.content.Step;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.time.Instant;

/**
 * Reads and changes a node's attributes: on its stored file, and with the {@link AttributeKeeper}.
 * Callers that change any hold the node's monitor.
 */
record NodeAttributes(FileTree tree, AttributeKeeper keeper) {
  /** What it does to the stored file. Returns what the keeper is to keep. */
  private interface Change {
    Metadata apply(Place place) throws IOException;
  }

  /** Its stored file's attributes, with the mode and the time that programs see. */
  Stat shown(Inode node, Stat stored) {
    if (node.directory != null) {
      return node.isRemoved() ? stored : keeper.shown(node.directory, stored);
    }
    return !node.isRemoved() && node.entry() instanceof Entry entry
        ? keeper.shown(entry, node, stored)
        : node.unnamed.over(stored);
  }

  ExtendedAttributes extended(Inode node) throws IOException {
    if (!keeper.keepsAny() || node.isRemoved()) {
      return node.unnamed.extended() instanceof ExtendedAttributes kept
          ? kept
          : ExtendedAttributes.NONE;
    }
    return node.kind() != Kind.DIRECTORY && node.entry() instanceof Entry entry
        ? keeper.extended(entry, node, node.backingStat())
        : keeper.extended(node.directory());
  }

  /** All that the keeper has of a file, for when it has lost its last name. */
  Metadata all(Inode node) {
    try {
      Stat now = shown(node, node.backingStat());
      return keeper.keepsAny()
          ? new Metadata(now.permissions(), now.modified(), extended(node))
          : Metadata.NOTHING;
    } catch (IOException _) {
      return Metadata.NOTHING; // It must be removable all the same.
    }
  }

  int forStore(int mode, Kind kind) {
    return keeper.keepsAny() ? AttributeKeeper.forStore(mode, kind == Kind.DIRECTORY) : mode;
  }

  void setMode(Inode node, int mode) throws IOException {
    change(
        node,
        true,
        place -> {
          store(() -> place.chmod(forStore(mode, node.kind())));
          return new Metadata(mode, null, null);
        });
  }

  void setOwner(Inode node, Owner owner) throws IOException {
    change(
        node,
        true,
        place -> {
          place.chown(owner);
          return Metadata.NOTHING;
        });
  }

  void setTimes(Inode node, Timestamp accessed, Timestamp modified) throws IOException {
    change(
        node,
        true,
        place -> {
          store(() -> place.setTimes(accessed, modified));
          return !keeper.keepsAny() || modified.nanos() == Timestamp.KEEP.nanos()
              ? Metadata.NOTHING
              : new Metadata(
                  null, modified.nanos() == Timestamp.NOW.nanos() ? now(place) : modified, null);
        });
  }

  void setExtended(Inode node, ExtendedAttributes all) throws IOException {
    if (!keeper.keepsAny() || node.kind() == Kind.LINK) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    change(
        node,
        false,
        place -> {
          store(() -> place.chmod(place.stat().permissions())); // Moves its change time.
          return new Metadata(null, null, all);
        });
  }

  /** By the clock that dates the stored files, which lags, unless the store has dropped that. */
  private static Timestamp now(Place justDated) throws PosixException {
    Timestamp stored = justDated.stat().modified();
    Instant now = Instant.now();
    return stored.nanos() != 0 && Math.abs(now.getEpochSecond() - stored.seconds()) <= 1
        ? stored
        : new Timestamp(now.getEpochSecond(), now.getNano());
  }

  private void store(Step change) throws IOException {
    if (keeper.keepsAny()) {
      Permissions.ifSupported(change, Errno.EACCES, Errno.EINVAL);
    } else {
      change.run();
    }
  }

  /** {@code syncs} is whether a sync client may take the stored file for a new version. */
  private void change(Inode node, boolean syncs, Change change) throws IOException {
    tree.requireWritable();
    node.requireUsable();
    Place place = node.place();
    Operation<Place> apply =
        () -> {
          Metadata kept = change.apply(place);
          tree.outside.described(node);
          if (keeper.keepsAny() && node.isRemoved()) {
            node.unnamed = node.unnamed.then(kept);
          } else if (keeper.keepsAny() && !kept.isEmpty()) {
            keeper.changed(node, place.stat(), kept);
          }
          return place;
        };
    // Under a lease, or after a crash its new times would pass for another program's write.
    Operation<Place> step = () -> tree.storage.crashSafety.changing(false, apply);
    try (var _ = tree.versions.around(node)) {
      var _ = node.file instanceof OpenFile open ? open.changeAttributes(step) : step.run();
    }
    if (syncs && node.kind() != Kind.DIRECTORY && !node.isRemoved()) {
      for (Entry name : node.names()) {
        tree.observer.touched(name);
      }
    }
  }
}
