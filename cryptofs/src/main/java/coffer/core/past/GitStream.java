package coffer.core.past;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.records.Life;
import coffer.core.shared.Assembly;
import coffer.core.shared.Contents;
import coffer.fs.History.Refusal;
import coffer.fs.Kind;
import coffer.journal.Attributes;
import coffer.journal.Version;
import coffer.sgx.NameBytes;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Pattern;

/** Writes the commands of {@code git fast-import}. */
final class GitStream {
  // What some file system would take for git's own folder, and files whose contents git checks.
  private static final Pattern RESERVED =
      Pattern.compile(
          "(?i)(^|[/\\\\])(\\.git(?:modules|attributes)?|git(?:mod|att)?~\\d|gi7\\w{3}~\\d)(?=[."
              + " ]*(?:$|[/\\\\:]))");
  private static final Pattern IGNORED_BY_MACS =
      Pattern.compile("[\\u200c-\\u200f\\u202a-\\u202e\\u206a-\\u206f\\ufeff]");

  private final OutputStream out;
  private final Contents contents;
  private final Runnable pulse;
  private final Cache<Version, Long> blobs = CacheBuilder.newBuilder().maximumSize(200_000).build();
  private long marks;

  GitStream(OutputStream out, Contents contents, Runnable pulse) {
    this.out = new BufferedOutputStream(out, 1 << 16);
    this.contents = contents;
    this.pulse = pulse;
  }

  /** Its mark; zero if it cannot be read. */
  long blob(Version version) throws IOException {
    if (blobs.getIfPresent(version) instanceof Long known) {
      return known;
    }
    pulse.run();
    long mark = 0;
    try (Assembly assembly = contents.open(version)) {
      // The size goes first, so all has to be known to be there.
      assembly.readAll((_, _) -> pulse.run());
      mark = ++marks;
      line("blob\nmark :" + mark + "\ndata " + version.size());
      assembly.readAll((_, plain) -> out.write(plain.array(), plain.arrayOffset(), plain.limit()));
      line("");
    } catch (Refusal e) {
      if (mark != 0) {
        throw new Refusal("A file was replaced while it was being exported. Export again.");
      }
    }
    blobs.put(version, mark);
    return mark;
  }

  /**
   * Returns its mark.
   *
   * @param parent empty to go on from the branch's last
   * @param changes from {@link #modify} and {@link #delete}
   */
  long commit(String branch, String parent, String who, String message, List<String> changes)
      throws IOException {
    line("commit " + branch + "\nmark :" + ++marks + "\nauthor " + who + "\ncommitter " + who);
    data(message);
    if (!parent.isEmpty()) {
      line("from " + parent);
    }
    for (String change : changes) {
      line(change);
    }
    line("");
    return marks;
  }

  void tag(String name, long commit, String who, String message) throws IOException {
    line("tag " + name + "\nfrom :" + commit + "\ntagger " + who);
    data(message);
  }

  void dropBranch(String branch) throws IOException {
    line("reset " + branch + "\nfrom " + "0".repeat(40) + "\n");
  }

  void finish() throws IOException {
    line("done");
    out.close();
  }

  static String who(String name, String member, long micros) {
    String plain = name.replaceAll("[<>\\p{Cc}]", " ").strip();
    return "%s <%s@coffer.invalid> %d +0000"
        .formatted(
            plain.isEmpty() ? "unknown" : plain,
            member.isEmpty() ? "unknown" : member.substring(0, 8),
            Math.clamp(micros / 1_000_000, 0, 1L << 33));
  }

  static String modify(String path, Life life, long blob) {
    Attributes told = life.attributes();
    String mode =
        life.kind() == Kind.LINK
            ? "120000"
            : told.hasMode() && (told.mode() & 0100) != 0 ? "100755" : "100644";
    return "M " + mode + " :" + blob + ' ' + quote(path);
  }

  static String delete(String path) {
    return "D " + quote(path);
  }

  /** As much of a name as git allows in a tag's. */
  static String tagName(String name) {
    String safe = name.replaceAll("[\\p{Cc}\\s~^:?*\\[\\\\/@]|^\\.|\\.(?=\\.|$|lock$)", "-");
    return safe.startsWith("-") || safe.equals("HEAD") || safe.equals("main")
        ? "snapshot-" + safe
        : safe;
  }

  private static String quote(String path) {
    String visible = IGNORED_BY_MACS.matcher(path).replaceAll("");
    String safe =
        RESERVED.matcher(visible).find() ? RESERVED.matcher(visible).replaceAll("$1$2_") : path;
    StringBuilder quoted = new StringBuilder("\"");
    for (byte next : NameBytes.encode(safe)) {
      if (next < ' ' || next == '"' || next == '\\') {
        quoted.append("\\%03o".formatted(next & 0xff));
      } else {
        quoted.append((char) next);
      }
    }
    return quoted.append('"').toString();
  }

  private void data(String text) throws IOException {
    line("data " + text.getBytes(UTF_8).length + '\n' + text);
  }

  private void line(String text) throws IOException {
    out.write((text + '\n').getBytes(UTF_8));
  }
}
