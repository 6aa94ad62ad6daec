package coffer.audit;

import coffer.fs.Run;
import coffer.internal.PlainNames;
import com.google.common.base.Splitter;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an audit has found. Each component is a table, and programs depend on the rows as JSON too:
 * docs/audit.md defines every column. Names are raw, and times are UTC as in ISO 8601.
 *
 * @param changes each after those that led to it
 */
public record Trail(
    List<Vault> vault,
    List<Device> devices,
    List<Segment> segments,
    List<Event> changes,
    List<Fault> faults,
    List<Stored> stored,
    List<Expected> expected) {
  /** The only row of its table. */
  public record Vault(String id, boolean alone) {}

  /** A device or a recovery key. */
  public record Device(
      String id,
      String name,
      String kind,
      String state,
      boolean thisDevice,
      String signingKey,
      long segmentsGone,
      @Nullable String completeSince) {}

  /** A segment whose signature and body hold. */
  public record Segment(
      String hash,
      String device,
      String stream,
      long sequence,
      String previous,
      boolean checkpoint,
      long records) {}

  /** A change to an entry or to the roster; or a run, which alone has the last three. */
  public record Event(
      long number,
      String time,
      String device,
      String deviceName,
      String action,
      @Nullable String kind,
      @Nullable String path,
      @Nullable String oldPath,
      @Nullable Long size,
      @Nullable String member,
      @Nullable String memberName,
      @Nullable String entry,
      @Nullable String version,
      @Nullable String segment,
      boolean fromCheckpoint,
      @Nullable String program,
      @Nullable String policy,
      @Nullable List<Run.Secret> secrets) {
    public Event(
        long number,
        String time,
        String device,
        String deviceName,
        String action,
        @Nullable String kind,
        @Nullable String path,
        @Nullable String oldPath,
        @Nullable Long size,
        @Nullable String member,
        @Nullable String memberName,
        @Nullable String entry,
        @Nullable String version,
        @Nullable String segment,
        boolean fromCheckpoint) {
      this(
          number,
          time,
          device,
          deviceName,
          action,
          kind,
          path,
          oldPath,
          size,
          member,
          memberName,
          entry,
          version,
          segment,
          fromCheckpoint,
          null,
          null,
          null);
    }
  }

  /** Something wrong with the journal itself. */
  public record Fault(String storedPath, String problem, boolean certain) {}

  /** A version that is in the vault now. */
  public record Stored(
      String entry,
      String path,
      String storedPath,
      boolean copy,
      String verdict,
      @Nullable String kind,
      @Nullable Long size,
      @Nullable String fileId,
      @Nullable String version) {}

  /** A version that no record replaces or deletes. */
  public record Expected(
      String entry,
      String path,
      String kind,
      long size,
      String fileId,
      String version,
      @Nullable String device,
      String time,
      boolean seen,
      boolean dispensable) {}

  /** Where the trail begins, in a sentence for each device that has segments gone. */
  public List<String> limits() {
    return devices.stream().filter(device -> device.segmentsGone > 0).map(Trail::limit).toList();
  }

  /** The changes that have every one of these words in a path, a device's name or the action. */
  public List<Event> search(String words) {
    List<String> wanted = Splitter.on(' ').omitEmptyStrings().splitToList(PlainNames.folded(words));
    return changes().stream()
        .filter(event -> wanted.stream().allMatch(textOf(event)::contains))
        .toList();
  }

  private static String limit(Device device) {
    return "The trail of %s %s: %d of its segments %s gone. Of what they held, at most the last"
            .formatted(
                device.name,
                device.completeSince == null
                    ? "is incomplete"
                    : "is complete only from " + device.completeSince,
                device.segmentsGone,
                device.segmentsGone == 1 ? "is" : "are")
        + " change to each entry is left, and no deletion.";
  }

  private static String textOf(Event event) {
    return PlainNames.folded(
        String.join(
            " ",
            event.deviceName,
            event.action,
            Objects.toString(event.path, ""),
            Objects.toString(event.oldPath, ""),
            Objects.toString(event.program, ""),
            Objects.toString(event.policy, ""),
            Objects.toString(event.memberName, "")));
  }
}
