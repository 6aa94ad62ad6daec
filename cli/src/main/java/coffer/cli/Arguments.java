package coffer.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import coffer.mount.PlainPaths;
import coffer.sgx.NameBytes;
import coffer.vault.SafeFiles;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The command's arguments as they were given, and the paths among them. */
final class Arguments {
  /** What the JVM makes of a byte that is not UTF-8. */
  private static final char LOST = '\uFFFD';

  /** A path that may lead into a vault, where a name is any bytes. */
  static final class InVault implements ITypeConverter<Path> {
    @Override
    public Path convert(String text) {
      return PlainPaths.parse(requireSome(text));
    }
  }

  private Arguments() {}

  /** Gets back from the kernel any bytes that the JVM has lost, as {@link NameBytes}. */
  static String[] exact(String[] decoded) throws IOException {
    if (String.join("", decoded).indexOf(LOST) < 0) {
      return decoded;
    }
    String line = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1);
    List<String> all = Splitter.on('\0').splitToList(line.substring(0, line.length() - 1));
    return all.subList(all.size() - decoded.length, all.size()).stream()
        .map(argument -> NameBytes.decode(argument.getBytes(ISO_8859_1)))
        .toArray(String[]::new);
  }

  /** A path on this computer. It has to be text, since settings and other processes get it so. */
  static Path path(String text) {
    if (!NameBytes.isText(requireSome(text))
        || SafeFiles.canonical(Path.of(text)).toString().indexOf(LOST) >= 0) {
      throw new TypeConversionException(
          "the name of this path, or of a folder that it is in, is not valid UTF-8; rename that");
    }
    return Path.of(text);
  }

  private static String requireSome(String text) {
    if (text.isEmpty()) { // Usually a script's unset variable, and never meant as "here".
      throw new TypeConversionException("the path is empty");
    }
    return text;
  }
}
