package coffer.witness.store;

import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Text under ASCII keys. Every read sees every swap that has returned, and only what is durable.
 */
public interface Store extends Closeable {
  @Nullable String get(String key) throws IOException;

  /** All that is under keys with this start, at one moment. */
  Map<String, String> list(String prefix) throws IOException;

  long count(String prefix) throws IOException;

  /**
   * Sets a key if it holds {@code expected}, or for null holds nothing. After an exception it may
   * have been set, and so it may after false, if a first try's answer was lost.
   */
  boolean swap(String key, @Nullable String expected, String next) throws IOException;

  /** The first key after all with this start. */
  static String after(String prefix) {
    int last = prefix.length() - 1;
    return prefix.substring(0, last) + (char) (prefix.charAt(last) + 1);
  }
}
