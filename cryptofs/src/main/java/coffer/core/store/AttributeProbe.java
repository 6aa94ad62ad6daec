package coffer.core.store;

import coffer.core.content.Step;
import coffer.fs.StoreLimit;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Set;

/** Finds out which attributes the file system under a vault drops. */
public final class AttributeProbe {
  // These keep everything, so the usual mount tries nothing.
  private static final Set<String> COMPLETE =
      Set.of("ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay");

  private static final Timestamp SOME_TIME = new Timestamp(1_000_000_001, 123_456_789);

  private static final int COARSEST_SECONDS = 2; // FAT's.

  private AttributeProbe() {}

  public static Set<StoreLimit> limits(Drafts drafts, Path vault) throws IOException {
    Set<StoreLimit> limits = EnumSet.noneOf(StoreLimit.class);
    if (isComplete(vault)) {
      return limits;
    }
    try (Drafts.Draft draft = drafts.create()) {
      Place file = draft.place();
      if (!keepsMode(file, 0750) || !keepsMode(file, 0600)) {
        limits.add(StoreLimit.NO_MODES);
      }
      Timestamp kept = after(() -> file.setTimes(SOME_TIME, SOME_TIME), file).modified();
      if (!isClose(kept, SOME_TIME)) {
        limits.add(StoreLimit.NO_TIMES);
      } else if (kept.nanos() == 0) {
        limits.add(StoreLimit.COARSE_TIMES);
      }
      int other = file.stat().uid() == 1 ? 2 : 1;
      if (Owner.processUser() == 0 // Nobody else can give a file away on any store.
          && after(() -> file.chown(new Owner(other, Owner.KEEP)), file).uid() != other) {
        limits.add(StoreLimit.NO_OWNERS);
      }
    }
    return limits;
  }

  private static boolean isClose(Timestamp one, Timestamp other) {
    return Math.abs(one.seconds() - other.seconds()) <= COARSEST_SECONDS;
  }

  /** Whether it is on a file system that is known to keep every attribute, and inode numbers. */
  public static boolean isComplete(Path vault) {
    try {
      return COMPLETE.contains(Files.getFileStore(vault).type());
    } catch (IOException _) {
      return false; // Not in the mount table, as in a chroot.
    }
  }

  private static boolean keepsMode(Place file, int mode) throws IOException {
    return after(() -> file.chmod(mode), file).permissions() == mode;
  }

  /** Some stores refuse what they cannot keep, and others say yes and drop it. */
  private static Stat after(Step change, Place file) throws IOException {
    Permissions.ifSupported(change, Errno.EACCES, Errno.EINVAL); // SFTP, and unmapped users.
    return file.stat();
  }
}
