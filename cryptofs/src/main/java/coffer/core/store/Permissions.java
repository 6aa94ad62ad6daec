package coffer.core.store;

import coffer.core.content.Operation;
import coffer.core.content.Step;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import com.google.common.primitives.Ints;
import java.io.IOException;

/** An entry's permissions and owner are those of its backing file. This keeps that workable. */
public final class Permissions {
  public static final int OWNER_ALL = 0700;

  private static final boolean PRIVILEGED = Owner.processUser() == 0;
  private static final int[] UNSUPPORTED = {Errno.EPERM, Errno.EOPNOTSUPP, Errno.ENOSYS};

  private Permissions() {}

  /**
   * Runs {@code action}, lending the owner some permission bits if it needs them. Writing part of a
   * block has to read it, for one, even in a write-only file.
   */
  public static <T> T despiteMode(Place place, int bits, Operation<T> action) throws IOException {
    try {
      return action.run();
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
      Stat stat = place.stat();
      if (stat.uid() != Owner.processUser() || (stat.mode() & bits) == bits) {
        throw e;
      }
      place.chmod(stat.permissions() | bits);
      try {
        return action.run();
      } finally {
        place.chmod(stat.permissions());
      }
    }
  }

  /** Gives a new entry the owner and the mode that POSIX would, whatever our own are. */
  public static Stat assign(Place place, int mode, Owner creator, Directory parent)
      throws IOException {
    Stat stat = place.stat();
    Stat around = parent.place().resolve(".").stat(); // Through the folder that is open.
    boolean inherits = (around.mode() & Stat.SET_GROUP_ID) != 0;
    int uid = PRIVILEGED ? creator.uid() : stat.uid();
    int gid = inherits ? around.gid() : PRIVILEGED ? creator.gid() : stat.gid();
    int wanted = inherits && stat.isDirectory() ? mode | Stat.SET_GROUP_ID : mode;
    boolean reown = uid != stat.uid() || gid != stat.gid();
    if (!reown && wanted == stat.permissions()) {
      return stat;
    }
    if (reown) {
      ifSupported(() -> place.chown(new Owner(uid, gid)));
    }
    ifSupported(() -> place.chmod(wanted));
    return place.stat();
  }

  /** Gives a file another's owner, mode and times, as far as we may. */
  public static void copy(Stat from, Place to) throws IOException {
    ifSupported(() -> to.chown(from.owner()));
    ifSupported(
        () -> {
          to.chmod(from.permissions());
          to.setTimes(from.accessed(), from.modified());
        });
  }

  /** A vault on FAT or a network share has no modes or owners to set, and must work anyway. */
  public static void ifSupported(Step change, int... alsoIgnored) throws IOException {
    try {
      change.run();
    } catch (PosixException e) {
      e.throwUnless(Ints.concat(UNSUPPORTED, alsoIgnored));
    }
  }
}
