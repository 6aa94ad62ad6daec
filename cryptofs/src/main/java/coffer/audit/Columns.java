package coffer.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.journal.Chains;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How the tables spell what the records say. */
final class Columns {
  // Always with milliseconds, so that times compare as text.
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
  private static final int ID_DIGITS = 32;

  private Columns() {}

  /** {@code self} is the id of this device. */
  static Trail.Device device(
      Member member, String self, long segmentsGone, @Nullable String completeSince) {
    return new Trail.Device(
        member.id(),
        nameOf(member),
        kindOf(member),
        member.state().toString(),
        member.id().equals(self),
        member.signingKey(),
        segmentsGone,
        completeSince);
  }

  static List<Trail.Fault> faults(List<Chains.Fault> faults) {
    return faults.stream()
        .map(fault -> new Trail.Fault(fault.storedPath(), fault.problem(), fault.certain()))
        .toList();
  }

  static String nameOf(Member member) {
    return member.role() == Member.Role.DEVICE ? member.name() : "recovery key";
  }

  static String kindOf(Member member) {
    return member.role() == Member.Role.DEVICE ? "device" : "recovery-key";
  }

  static String kindOf(Version version) {
    return switch (version.kind()) {
      case DIRECTORY_ID -> "folder";
      case LINK_TARGET -> "link";
      default -> "file";
    };
  }

  static long sizeOf(Version version) {
    return version.directoryId().isEmpty() ? version.size() : 0;
  }

  static String fileIdOf(Version version) {
    return HexFormat.of().toHexDigits(version.fileId());
  }

  static String idOf(Key key) {
    String both = key.directoryId() + '/' + key.name();
    return Hashing.sha256().hashString(both, UTF_8).toString().substring(0, ID_DIGITS);
  }

  static String idOf(Version version) {
    Hasher hasher = Hashing.sha256().newHasher().putLong(version.fileId()).putLong(version.size());
    for (int run = 0; run < version.runs(); run++) {
      hasher.putLong(version.start(run)).putLong(version.mark(run));
    }
    return hasher.putString(kindOf(version), UTF_8).hash().toString().substring(0, ID_DIGITS);
  }

  static String time(long millis) {
    return TIME.format(Instant.ofEpochMilli(millis));
  }
}
