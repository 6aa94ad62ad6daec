package coffer.app.core;

import coffer.fs.History;
import coffer.mount.Text;
import com.google.common.base.Splitter;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Times, and what the vault's own code says, as the window shows them. */
public final class Words {
  private static final DateTimeFormatter CLOCK = pattern(Strings.get("time.clock"));
  private static final DateTimeFormatter THIS_YEAR = pattern(Strings.get("time.thisYear"));
  private static final DateTimeFormatter ANY_YEAR = pattern(Strings.get("time.anyYear"));
  private static final DateTimeFormatter IN_NAME = pattern(Strings.get("time.inName"));
  private static final Pattern STAMP =
      Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?Z");
  private static final Pattern ID = Pattern.compile(" \\([0-9a-f]{8}\\)");
  private static final Pattern HASH = Pattern.compile("(?<=[ =])[0-9a-f]{16,}\\b");
  private static final Pattern JARGON =
      Pattern.compile(
          "(?iU)(?<![\\w/])(" + Strings.get("words.technical") + ")|(?<!\\S)/dev/(?!shm/)");
  private static final Pattern TECHNICAL = Pattern.compile(JARGON.pattern() + "|[0-9a-f]{16}|`");
  private static final Map<String, String> PLAINER =
      Splitter.on('|').withKeyValueSeparator('>').split(Strings.get("words.plainer"));

  private Words() {}

  /** Only as exact as it has to be: of today, just the hour. */
  public static String time(Instant time) {
    LocalDate today = LocalDate.now(ZoneId.systemDefault());
    LocalDate day = LocalDate.ofInstant(time, ZoneId.systemDefault());
    return (day.equals(today) ? CLOCK : day.getYear() == today.getYear() ? THIS_YEAR : ANY_YEAR)
        .format(time);
  }

  public static String time(long micros) {
    return time(History.instant(micros));
  }

  public static String timeInName(Instant time) {
    return IN_NAME.format(time);
  }

  /** With local times, and without ids or the controls that a name in it may have. */
  public static String plain(String message) {
    String text = ID.matcher(Text.printable(message)).replaceAll("");
    for (var words : PLAINER.entrySet()) {
      text = text.replace(words.getKey(), words.getValue());
    }
    return STAMP.matcher(text).replaceAll(stamp -> Matcher.quoteReplacement(local(stamp.group())));
  }

  /** With each hash cut into fours, for one that the user has to compare. */
  public static String comparable(String text) {
    return HASH.matcher(text)
        .replaceAll(hash -> String.join(" ", Splitter.fixedLength(4).split(hash.group())));
  }

  /** Whether it belongs under "Details". */
  public static boolean isTechnical(String message) {
    return TECHNICAL.matcher(message).find();
  }

  /** Its first sentences, as far as they are in plain words. Empty if the very first is not. */
  public static Optional<String> gist(String message) {
    return joined(sentences(plain(message)).takeWhile(sentence -> !isTechnical(sentence)));
  }

  /** An error without its sentences that have jargon. If it has any, the whole needs a fold. */
  public static String withoutJargon(String error) {
    if (!JARGON.matcher(error).find()) {
      return error;
    }
    Stream<String> kept = sentences(error).filter(JARGON.asPredicate().negate());
    return joined(
            sentences(error).limit(1).anyMatch(JARGON.asPredicate())
                ? Stream.concat(Stream.of(Strings.get("words.failed")), kept)
                : kept)
        .orElseThrow();
  }

  /** Without the sentences that only a terminal's user can follow, if that leaves any. */
  public static String withoutCommands(String message) {
    return joined(sentences(message).filter(one -> !one.contains("`") && !one.contains(" --")))
        .orElse(message);
  }

  /** Each with its full stop. */
  private static Stream<String> sentences(String text) {
    return Splitter.on(". ")
        .omitEmptyStrings()
        .splitToStream(text.replaceFirst("\\.$", ""))
        .map(sentence -> sentence + '.');
  }

  private static Optional<String> joined(Stream<String> sentences) {
    return sentences.reduce((before, next) -> before + ' ' + next);
  }

  private static String local(String stamp) {
    try {
      return time(Instant.parse(stamp));
    } catch (DateTimeParseException _) {
      return stamp;
    }
  }

  /** In the language of the app, and in the time zone of this computer. */
  public static DateTimeFormatter pattern(String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Strings.LOCALE).withZone(ZoneId.systemDefault());
  }
}
