package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lists or purges the versions at a path or, given a change, sets the quota. */
record HistoryJob(String path, boolean purge, @Nullable Change change) implements Job<Listing> {
  /** What is null stays as it is. */
  record Change(@Nullable Boolean on, @Nullable Integer days, @Nullable Long bytes) {
    Quota applyTo(Quota old) {
      return new Quota(
          Objects.requireNonNullElse(on, old.on()),
          Objects.requireNonNullElse(days, old.days()),
          Objects.requireNonNullElse(bytes, old.bytes()));
    }
  }

  HistoryJob {
    Objects.requireNonNull(path);
  }

  @Override
  public Traits<Listing> traits() {
    boolean writes = purge || change != null;
    return new Traits<>(
        Listing.class,
        vault -> Messages.get(writes ? "cannot.changeHistory" : "cannot.readHistory", vault),
        writes);
  }

  @Override
  public Listing run(CryptoFileSystem fs, Meter meter) throws IOException {
    History history = new History(fs);
    if (change != null) {
      return history.setQuota(change.applyTo(history.usage().quota()));
    }
    return purge ? history.purge(path) : history.list(path);
  }
}
