package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.Meter;
import coffer.internal.PlainNames;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lists or purges the versions at a path or, given a change, sets the quota. */
record HistoryJob(String path, boolean purge, @Nullable Change change) implements Job<Listing> {
  private static final Pattern COPY_MARKER = Pattern.compile("(?s).*/" + PlainNames.COPY_MARKER);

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
    return withoutCopyMarkers(purge ? history.purge(path) : history.list(path));
  }

  private static Listing withoutCopyMarkers(Listing all) {
    List<History.Version> versions =
        all.versions().stream()
            .filter(one -> one.size() > 0 || !COPY_MARKER.matcher(one.path()).matches())
            .toList();
    return new Listing(all.quota(), all.usedBytes(), all.since(), versions, all.remote());
  }
}
