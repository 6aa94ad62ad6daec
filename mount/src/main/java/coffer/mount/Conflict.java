package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.PlainNames;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Two versions of one file, as a status tells of them. Paths are from the top of the vault.
 *
 * @param original null if the copy stands alone, or its name does not say whose it is
 */
public record Conflict(Side copy, @Nullable Side original) {
  /** One version. What is not known is null. */
  public record Side(String path, @Nullable String computer, @Nullable Instant time) {}

  private static final Pattern COPY =
      Pattern.compile("(?s)(.*/)([^/]*)" + PlainNames.CONFLICT_MARKER + "([^/]*)");
  private static final Pattern ORIGIN =
      Pattern.compile(
          "was [a-z ]+?(?: by (.*?)(?: \\([0-9a-f]{8}\\))?)? at (\\d{4}-[-\\d]{5}T[:\\d]{8}Z)$");
  private static final String OTHER = ", and the one under the name ";
  // A longer name may have been cut to make room for its marker.
  private static final int WHOLE_NAME_BYTES = 245;

  /** Empty unless it tells of a second version whose path is known. */
  public static Optional<Conflict> of(MountStatus.Warning warning) {
    if (!warning.conflict() || !(warning.path() instanceof String path)) {
      return Optional.empty();
    }
    Matcher name = COPY.matcher(path);
    if (!name.matches()) {
      return Optional.empty();
    }
    String problem = warning.problem();
    int other = problem.indexOf(OTHER);
    boolean paired =
        other >= 0 && path.substring(name.end(1)).getBytes(UTF_8).length <= WHOLE_NAME_BYTES;
    return Optional.of(
        new Conflict(
            side(path, other < 0 ? problem : problem.substring(0, other)),
            paired
                ? side(name.group(1) + name.group(2) + name.group(3), problem.substring(other))
                : null));
  }

  /** The copy's path, with this text in the place of its marker. */
  public String copyCalled(String label) {
    return COPY.matcher(copy.path).replaceFirst("$1$2" + Matcher.quoteReplacement(label) + "$3");
  }

  private static Side side(String path, String origin) {
    Matcher said = ORIGIN.matcher(origin);
    try {
      return said.find()
          ? new Side(path, said.group(1), Instant.parse(said.group(2)))
          : new Side(path, null, null);
    } catch (DateTimeParseException _) { // A computer's name can imitate one.
      return new Side(path, null, null);
    }
  }
}
