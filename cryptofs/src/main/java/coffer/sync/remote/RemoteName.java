package coffer.sync.remote;

import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A remote as rclone takes it. A connection string can hold credentials: never show the text. */
public record RemoteName(String text) {
  private static final String VALUE = "'(?:[^']|'')*+'|\"(?:[^\"]|\"\")*+\"|[^,:]*";
  private static final Pattern SECRET =
      Pattern.compile(
          "(?i),\\w*(?:pass|secret|token|key|auth|sas|cred|header|cookie|2fa|remote)\\w*=("
              + VALUE
              + ")");
  private static final Pattern IN_URL = Pattern.compile("(?<=://)[^/\\s]+(?=@)|(?<=\\?)[^\\s'\"]+");
  private static final Pattern START = Pattern.compile("(?s):.*|[^/:,]+[:,].*:.*|[^/:]+:.*");
  private static final String HIDDEN = "***";

  /** A plain folder becomes absolute, so that it means the same from anywhere. */
  public static RemoteName of(String typed) {
    RemoteName name = new RemoteName(typed);
    return new RemoteName(
        name.folder().map(path -> path.toAbsolutePath().normalize().toString()).orElse(typed));
  }

  /** Empty unless it is a plain folder. */
  public Optional<Path> folder() {
    return START.matcher(text).matches() ? Optional.empty() : Optional.of(Path.of(text));
  }

  /** With a final slash, which spares some backends a request. */
  String below(String folder) {
    String top = text.endsWith(":") || text.endsWith("/") ? text : text + '/';
    return folder.isEmpty() ? top : top + folder + '/';
  }

  /** Takes this remote's credentials, and those of any address, out of a message. */
  public String redact(String message) {
    String clean = message;
    for (Matcher secret = SECRET.matcher(text); secret.find(); ) {
      String quoted = secret.group(1);
      String value = quoted.replaceAll("^['\"]|['\"]$", "");
      clean = clean.replace(secret.group(), secret.group().replaceFirst("(?s)=.*", "=" + HIDDEN));
      clean = value.length() < 4 ? clean : clean.replace(value, HIDDEN);
    }
    return IN_URL.matcher(clean).replaceAll(HIDDEN);
  }

  /** Without credentials. */
  @Override
  public String toString() {
    return folder().isPresent() ? text : redact(text);
  }
}
