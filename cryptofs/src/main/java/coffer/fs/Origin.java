package coffer.fs;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one version of a file in conflict comes from.
 *
 * @param device the name of the device that made it; null if no record says
 * @param time in ISO 8601
 */
public record Origin(@Nullable String device, String time) {
  /**
   * What is known of a conflict.
   *
   * @param origins the copy's, and then that of the version under the name, as far as they are
   *     there
   * @param words the same for a user. They continue the conflict's report, and may be empty.
   */
  public record Known(List<Origin> origins, String words) {
    public static final Known NOTHING = new Known(List.of(), "");
  }
}
