package coffer.mount;

import coffer.audit.Trail;
import coffer.audit.TrailSearch;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What has lately happened to a vault's files. A Cryptomator vault knows only of what left an old
 * version on this device. Times are microseconds since 1970.
 *
 * @param groups newest first
 * @param lastChanges by member id, for those that have changed a file within {@code days}
 * @param usage the history's quota and use, with no versions
 */
public record RecentChanges(
    List<Group> groups, Map<String, Long> lastChanges, int days, History.Listing usage) {
  /** What a group did. */
  public enum Deed {
    ADDED,
    CHANGED,
    DELETED,
    MOVED,
    RESTORED
  }

  /**
   * Like changes that one device made in one go.
   *
   * @param device its name; empty if that is not known
   * @param subject the one path, or the folder that holds them all
   * @param whole whether the subject itself came or went
   * @param before a moment at which none of them had been made
   * @param paths of the files; of what was moved, folders too
   * @param oldPaths where each was moved from; else empty
   */
  public record Group(
      Deed deed,
      String device,
      String subject,
      boolean whole,
      long before,
      long time,
      List<String> paths,
      List<String> oldPaths) {}

  record RecentJob() implements Job<RecentChanges> {
    private static final int DAYS = 30;
    private static final long QUIET = Duration.ofSeconds(3).toNanos();

    @Override
    public Traits<RecentChanges> traits() {
      return new Traits<>(
          RecentChanges.class,
          vault -> Messages.get("cannot.readHistory", vault),
          /* writes= */ false);
    }

    @Override
    public RecentChanges run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
      History history = new History(fs);
      ChangeGroups groups = new ChangeGroups();
      Map<String, Long> last = new HashMap<>();
      int days = DAYS;
      if (SharedHistory.of(fs).isEmpty()) {
        history.list("/").versions().stream()
            .sorted(Comparator.comparingLong(History.Version::until))
            .forEach(groups::add);
        return new RecentChanges(groups.finish(fs), last, days, history.usage());
      }
      // Progress counts as use of the vault, and a window that only looks must not keep it
      // unlocked.
      long start = System.nanoTime();
      Meter late =
          reading -> {
            if (System.nanoTime() - start > QUIET) {
              meter.show(reading);
            }
          };
      Trail trail;
      try {
        trail = since(days, fs, late);
      } catch (History.Refusal _) { // Too many to hold.
        days = 1;
        trail = since(days, fs, late);
      }
      for (Trail.Event event : trail.changes()) {
        if (event.path() != null) {
          last.merge(event.device(), History.micros(Instant.parse(event.time())), Math::max);
          groups.add(event);
        }
      }
      return new RecentChanges(groups.finish(fs), last, days, history.usage());
    }

    private static Trail since(int days, CryptoFileSystem fs, Meter meter)
        throws IOException, VaultException {
      return TrailSearch.run(
          fs, History.micros(Instant.now().minus(Duration.ofDays(days))), null, null, meter);
    }
  }

  public static RecentChanges of(Path vault, DeviceHome home, PasswordSource password)
      throws VaultException {
    return Jobs.run(Vault.at(vault, home), home, new RecentJob(), password, _ -> {});
  }
}
