package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.Origin;
import coffer.internal.PlainNames;
import java.time.Instant;
import java.util.List;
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
    List<Origin> origins = warning.origins();
    boolean paired =
        origins.size() > 1
            && path.substring(name.end(1)).getBytes(UTF_8).length <= WHOLE_NAME_BYTES;
    return Optional.of(
        new Conflict(
            origins.isEmpty() ? new Side(path, null, null) : side(path, origins.getFirst()),
            paired ? side(name.group(1) + name.group(2) + name.group(3), origins.get(1)) : null));
  }

  /** The copy's path, with this text in the place of its marker. */
  public String copyCalled(String label) {
    return COPY.matcher(copy.path).replaceFirst("$1$2" + Matcher.quoteReplacement(label) + "$3");
  }

  private static Side side(String path, Origin origin) {
    return new Side(path, origin.device(), Instant.parse(origin.time()));
  }
}
