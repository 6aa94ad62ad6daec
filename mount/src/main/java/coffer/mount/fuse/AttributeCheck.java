package coffer.mount.fuse;

import coffer.fs.StoreLimit;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Fails a change of attributes that the store has accepted and dropped, as rclone's does. Asking
 * for what a file already has succeeds, which is all that git and editors need.
 */
final class AttributeCheck {
  // The kernel may rightly clear a set-id bit.
  private static final int ACCESS = 0777;
  private static final int OWNER_ONLY = 0600;
  private static final int GROUP_AND_OTHERS = 0077;

  private final boolean dropsTimes;
  // By handle, the nodes that were opened as mkstemp does it.
  private final Map<Long, Long> temporaries = new ConcurrentHashMap<>();

  AttributeCheck(Set<StoreLimit> limits) {
    dropsTimes = limits.contains(StoreLimit.NO_TIMES);
  }

  void createdExclusively(long handle, long node, int mode, Stat got) {
    if ((mode & ACCESS) == OWNER_ONLY && (got.mode() & ACCESS) != OWNER_ONLY) {
      temporaries.put(handle, node);
    }
  }

  void released(long handle) {
    temporaries.remove(handle);
  }

  void requireMode(long node, int mode, Stat now) throws PosixException {
    // Part of creating a file, where a mode is only a wish: rsync follows mkstemp with this call,
    // and copies nothing if it fails. The mode that it sets at the end is refused as any other.
    boolean creating =
        (mode & GROUP_AND_OTHERS) == 0 && now.size() == 0 && temporaries.containsValue(node);
    if ((mode & ACCESS) != (now.mode() & ACCESS) && !creating) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
  }

  /** Programs that copy files expect EPERM here, since it is what every user gets. */
  void requireOwner(Owner owner, Stat now) throws PosixException {
    if ((owner.uid() != Owner.KEEP && owner.uid() != now.uid())
        || (owner.gid() != Owner.KEEP && owner.gid() != now.gid())) {
      throw new PosixException(Errno.EPERM);
    }
  }

  /** Not by comparing alone: any store may round or clamp a time, and a write may move it. */
  void requireModified(Timestamp modified, Stat now) throws PosixException {
    if (dropsTimes && modified.nanos() != Timestamp.KEEP.nanos()) {
      long wanted =
          modified.nanos() == Timestamp.NOW.nanos()
              ? Instant.now().getEpochSecond()
              : modified.seconds();
      if (Math.abs(wanted - now.modified().seconds()) > 1) {
        throw new PosixException(Errno.EOPNOTSUPP);
      }
    }
  }
}
