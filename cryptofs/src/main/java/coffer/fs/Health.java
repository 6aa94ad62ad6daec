package coffer.fs;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a check found. This is also the command's JSON, which programs depend on: add to it, and
 * change nothing.
 *
 * @param files files and links
 */
public record Health(long folders, long files, long bytes, List<Item> findings) {
  /** How much a finding matters. */
  public enum Severity {
    /** Something is not what the vault's keys wrote, or not what its journal says. */
    DAMAGE,
    /** Something could not be read, and may be fine. */
    UNCHECKED,
    /** Two changes crossed, and both can be read. */
    CONFLICT,
    /** Sync has delivered only one of a change and its record. */
    DELAY
  }

  /** Plain bytes that are lost. Without a length, they are all that the file had from there on. */
  public record Gap(long offset, @Nullable Long length) {}

  /**
   * One finding.
   *
   * @param path from the top of the vault; {@code ?} stands for a name that is lost
   * @param fix what a repair would do; null if it can do nothing
   * @param outcome what a repair did, or why it could not; null if none was tried
   */
  public record Item(
      String kind,
      Severity severity,
      String path,
      String storedPath,
      String problem,
      List<Gap> missing,
      @Nullable String fix,
      boolean repaired,
      @Nullable String outcome) {
    Item adding(String more) {
      return new Item(
          kind, severity, path, storedPath, problem + more, missing, fix, repaired, outcome);
    }

    Item after(boolean succeeded, String what) {
      return new Item(kind, severity, path, storedPath, problem, missing, fix, succeeded, what);
    }
  }

  public long count(Severity severity) {
    return findings.stream().filter(item -> item.severity == severity).count();
  }

  public long repaired() {
    return findings.stream().filter(Item::repaired).count();
  }

  /** How many findings a repair could still do something about. */
  public long fixable() {
    return findings.stream().filter(item -> item.fix != null && !item.repaired).count();
  }
}
