package coffer.app.core;

import coffer.vault.SafeFiles;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * The user's folders.
 *
 * @param moved the value of {@code COFFER_HOME}, if it is set
 */
public record Folders(Path home, Path config, Path state, Optional<Path> moved) {
  public static Folders of(Map<String, String> environment) {
    Function<String, Optional<Path>> named =
        name -> Optional.ofNullable(environment.get(name)).filter(v -> !v.isEmpty()).map(Path::of);
    Function<String, Optional<Path>> absolute = named.andThen(p -> p.filter(Path::isAbsolute));
    Path home =
        SafeFiles.canonical(
            absolute.apply("HOME").orElse(Path.of(System.getProperty("user.home"))));
    return new Folders(
        home,
        absolute.apply("XDG_CONFIG_HOME").orElse(home.resolve(".config")),
        absolute.apply("XDG_STATE_HOME").orElse(home.resolve(".local/state")),
        named.apply("COFFER_HOME").map(SafeFiles::canonical));
  }

  public Path settings() {
    return moved
        .map(base -> base.resolve("config"))
        .orElse(config.resolve("coffer"))
        .resolve("settings.json");
  }

  /** Where the vaults that Coffer syncs are kept. */
  public Path store() {
    return home.resolve(Strings.get("cloud.store"));
  }

  /** A path, or text with paths in it, with {@code ~} for the home folder. */
  public String shorten(Object text) {
    return home.getNameCount() == 0
        ? text.toString()
        : text.toString()
            .replaceAll("(?<![^\\s(])" + Pattern.quote(home.toString()) + "(?=/|$)", "~");
  }

  /** A path as someone typed it. A relative one starts at the home folder. */
  public Path expand(String typed) {
    return home.resolve(typed.strip().replaceFirst("^~(/+|$)", "")).normalize();
  }

  public static String nameOf(Path path) {
    return Objects.requireNonNullElse(path.getFileName(), path).toString();
  }
}
