package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/**
 * Work that needs a vault's keys, for whichever process has them. A job and its answer are records
 * that cross the control socket as JSON.
 */
interface Job<A extends Record> {
  /** All that a vault process will run, which goes by their simple names. */
  List<Class<? extends Job<?>>> KINDS =
      List.of(
          CheckJob.class,
          AcceptJob.class,
          AcceptWorkJob.class,
          Audits.TrailJob.class,
          Audits.ExportJob.class,
          HistoryJob.class,
          Purges.OwnPurgeJob.class,
          ImportJob.class,
          RestoreJob.class,
          Audits.SearchJob.class,
          Histories.SnapshotRestoreJob.class,
          Histories.PlanJob.class,
          SharingJob.class,
          Snapshots.SnapshotJob.class,
          Snapshots.SnapshotListJob.class,
          Snapshots.MomentJob.class,
          Snapshots.DiffJob.class,
          Snapshots.GitJob.class,
          Contents.ContentsJob.class,
          Contents.ConflictSearchJob.class,
          RecentChanges.RecentJob.class);

  /** {@code cannot} words a failure in a vault, such as "Cannot check …". */
  record Traits<A>(Class<A> answer, Function<Path, String> cannot, boolean writes) {}

  /** The answer of a job that has none. */
  record Done() {}

  /** For work that cannot tell how far it has come. */
  static Runnable pulse(Meter meter) {
    return () -> meter.show(Meter.Reading.COUNTING);
  }

  Traits<A> traits();

  /** Whether a second one of its kind has to be refused while it runs. */
  default boolean runsAlone() {
    return false;
  }

  /** Whether it also runs on a strict vault that is out of step with its witness. */
  default boolean mends() {
    return false;
  }

  /** Locking the vault waits for this, so long work has to call the meter, which then throws. */
  A run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException;
}
