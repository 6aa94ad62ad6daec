package coffer.convert;

import coffer.fs.Meter;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Space;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;
import java.util.Optional;

/** A whole copy, which goes over the source again if that changed meanwhile. */
final class Passes {
  private static final int MOST = 3;

  private Passes() {}

  /** Empty if the source keeps changing. */
  static Optional<Outcome> run(Source source, Target target, Meter meter)
      throws VaultException, IOException {
    try {
      return copy(source, target, meter);
    } catch (PosixException e) {
      if (e.errno() == Errno.ENOSPC || e.errno() == Errno.EDQUOT) {
        target.draft.discard(); // Leaves other programs some room.
      }
      throw e;
    }
  }

  private static Optional<Outcome> copy(Source source, Target target, Meter meter)
      throws VaultException, IOException {
    if (target.isNew) {
      target.markUnfinished();
    }
    Totals before = source.count(meter);
    requireRoom(before.distinctBytes(), target, meter);
    target.markUnfinished();
    TreeCopy copy = null;
    for (int pass = 0; pass < MOST; pass++) {
      copy = new TreeCopy(source, target, before, meter, copy);
      copy.run();
      Totals after = source.count(meter);
      if (after.equals(before)) {
        target.markFinished();
        return Optional.of(copy.finish());
      }
      before = after;
    }
    return Optional.empty();
  }

  /** Finding out by trying would fill the disk under every other program first. */
  private static void requireRoom(long bytes, Target target, Meter meter)
      throws VaultException, IOException {
    Space space = target.fs.space();
    long lacking = bytes - space.freeBlocks() * space.blockSize();
    if (space.blocks() == 0 || lacking <= 0) {
      return;
    }
    lacking -= Totals.of(target.top, meter).distinctBytes();
    if (lacking > 0) {
      throw new VaultException(
          Messages.get("target.full", target.folder, Math.ceilDiv(lacking, 1_000_000)));
    }
  }
}
