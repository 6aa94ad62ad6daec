package coffer.mount.fuse;

import coffer.fs.DamageException;

/** Told what a mount does, from any of its threads. */
public interface Activity {
  /** A program did something that counts against being idle. */
  void used();

  void read(int bytes);

  void wrote(int bytes);

  void damaged(DamageException damage);

  /** A disk has failed a change; or else a bug of ours, whose request was answered with EIO. */
  void failed(Throwable bug);

  /** For a failure that no request is waiting to hear of. */
  default void report(Exception failure) {
    if (failure instanceof DamageException damage) {
      damaged(damage);
    } else {
      failed(failure);
    }
  }
}
