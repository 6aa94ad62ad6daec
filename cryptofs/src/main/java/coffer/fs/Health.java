package coffer.fs;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a check found. This is also the command's JSON, which programs depend on: add to it, and
 * change nothing.
 *
 * @param files files and links
 * @param indexRebuilt what this device can no longer prove, if it has had to rebuild its index
 * @param witness null unless the vault has one
 */
public record Health(
    long folders,
    long files,
    long bytes,
    List<Item> findings,
    @Nullable String indexRebuilt,
    @Nullable WitnessState witness) {
  public Health(
      long folders, long files, long bytes, List<Item> findings, @Nullable String indexRebuilt) {
    this(folders, files, bytes, findings, indexRebuilt, null);
  }

  public Health(long folders, long files, long bytes, List<Item> findings) {
    this(folders, files, bytes, findings, null);
  }

  /** How much a finding matters. */
  public enum Severity {
    /** Something is not what the vault's keys wrote, or not what its journal says. */
    DAMAGE,
    /** Something could not be read, and may be fine. */
    UNCHECKED,
    /** Two changes crossed, and both can be read. */
    CONFLICT,
    /** Sync has delivered only one of a change and its record. */
    DELAY,
    /** The vault is whole, but its stored folder holds something that is not encrypted. */
    WARNING
  }

  /** Plain bytes that are lost. Without a length, they are all that the file had from there on. */
  public record Gap(long offset, @Nullable Long length) {}

  /**
   * One finding.
   *
   * @param path from the top of the vault; {@code ?} stands for a name that is lost. For a warning
   *     it is the stored path.
   * @param fix what a repair would do; null if it can do nothing
   * @param outcome what a repair did, or why it could not; null if none was tried
   * @param advice the way out of a difference from the journal, which no repair mends; else null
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
      @Nullable String outcome,
      @Nullable String advice) {

    /** Empty unless it is the journal that has found this. */
    public Optional<Alert> alert() {
      return Arrays.stream(Alert.Kind.values())
          .filter(known -> advice != null && known.toString().equals(kind))
          .findFirst()
          .map(known -> new Alert(known, path, storedPath, problem, String.valueOf(advice)));
    }
  }

  /** With more findings after these. */
  public Health and(List<Item> more) {
    return new Health(
        folders,
        files,
        bytes,
        Stream.concat(findings.stream(), more.stream()).toList(),
        indexRebuilt,
        witness);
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
