package coffer.app.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Strings;
import coffer.vault.SafeFiles;
import coffer.vault.SavedText;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings on disk. A file that cannot be understood is set aside, and never overwritten. */
public final class SettingsFile {
  /** The settings to start with, and what to tell the user if they are not the saved ones. */
  public record Loaded(Settings settings, Optional<String> problem) {}

  private static final int MAX_SIZE = 4 << 20;

  private final Path file;
  private volatile @Nullable String inTheWay; // Why it may not be replaced.

  public SettingsFile(Path file) {
    this.file = SafeFiles.canonical(file); // A link into someone's dotfiles stays a link.
  }

  public Loaded load() {
    if (!Files.exists(file)) {
      return new Loaded(Settings.EMPTY, Optional.empty());
    }
    String why = Strings.get("settings.unreadable");
    try {
      if (Files.isRegularFile(file) && Files.size(file) <= MAX_SIZE) {
        return new Loaded(
            SettingsJson.read(SavedText.decode(Files.readAllBytes(file))), Optional.empty());
      }
    } catch (SettingsJson.TooNew _) {
      return new Loaded(Settings.EMPTY, Optional.of(leave(Strings.get("settings.tooNew", file))));
    } catch (VaultException e) {
      why = e.getMessage();
    } catch (IOException _) {
      // Set aside as unreadable.
    }
    return new Loaded(Settings.EMPTY, Optional.of(setAside(why)));
  }

  void save(Settings settings) throws VaultException {
    if (inTheWay instanceof String why) {
      throw new VaultException(why);
    }
    replace(file, SettingsJson.write(settings));
  }

  /** Leaves the old file or the new one, whenever it is interrupted. */
  static void replace(Path file, String text) throws VaultException {
    try {
      SafeFiles.createPrivateDirectories(Objects.requireNonNull(file.getParent()));
      SafeFiles.replace(file, text.getBytes(UTF_8));
    } catch (IOException e) {
      throw VaultException.failed(Strings.get("cannot.save", file), e);
    }
  }

  private String setAside(String why) {
    Path aside = Path.of(file + ".damaged");
    for (int number = 2; Files.exists(aside, LinkOption.NOFOLLOW_LINKS); number++) {
      aside = Path.of(file + ".damaged-" + number);
    }
    try {
      Files.move(file, aside);
      return Strings.get("settings.setAside", aside, why);
    } catch (IOException _) {
      return leave(Strings.get("settings.stuck", file));
    }
  }

  private String leave(String why) {
    inTheWay = why;
    return why;
  }
}
