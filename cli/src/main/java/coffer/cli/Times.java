package coffer.cli;

import coffer.fs.History;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The history's times, as people type and read them. */
final class Times implements ITypeConverter<Long> {
  private static final Pattern AGO = Pattern.compile("(\\d{1,6}) ?([smhd])( ago)?");
  private static final Pattern EPOCH = Pattern.compile("@(\\d{1,11})(?:\\.(\\d{1,9}))?");

  static String show(long micros) {
    return DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss")
        .format(History.instant(micros).atZone(ZoneId.systemDefault()));
  }

  @Override
  public Long convert(String text) {
    try {
      return History.micros(parse(text.strip()));
    } catch (DateTimeException _) {
      throw new TypeConversionException(
          "'" + text + "' is not a time; write it as 2026-03-01, '2026-03-01 14:30' or '2h ago'");
    }
  }

  private static Instant parse(String text) {
    Matcher ago = AGO.matcher(text);
    if (ago.matches()) {
      String count = ago.group(1) + ago.group(2);
      return Instant.now().minus(Duration.parse((count.endsWith("d") ? "P" : "PT") + count));
    }
    Matcher epoch = EPOCH.matcher(text);
    if (epoch.matches()) {
      String nanos = ((epoch.group(2) == null ? "" : epoch.group(2)) + "000000000").substring(0, 9);
      return Instant.ofEpochSecond(Long.parseLong(epoch.group(1)), Long.parseLong(nanos));
    }
    String iso = text.replace(' ', 'T').replace(',', '.');
    if (!iso.contains("T")) {
      return LocalDate.parse(iso).atStartOfDay(ZoneId.systemDefault()).toInstant();
    }
    return iso.matches(".*T.*[-+Z].*")
        ? OffsetDateTime.parse(iso).toInstant()
        : LocalDateTime.parse(iso).atZone(ZoneId.systemDefault()).toInstant();
  }
}
