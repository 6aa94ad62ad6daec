package coffer.app.key;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import coffer.app.core.CloudFolders;
import coffer.app.core.Folders;
import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.desktop.Printers;
import coffer.mount.Text;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.base.Ascii;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Gets a new recovery key into the user's hands, and checks that it is there. */
public final class KeyCopy {
  /** A word that the user has to give back, counted from one. */
  public record Question(int number, StringProperty answer) {}

  private static final int QUESTIONS = 3;
  private static final int WORDS_PER_LINE = 6;
  private static final int MAX_PLACE = 1000; // Keeps the file within what its readers take.

  public final List<String> words;
  public final List<Question> questions;

  /** Where a copy last went. */
  public final StringProperty kept = new SimpleStringProperty("");

  private final Path vault;
  private final Services services;
  private final Progress progress;

  KeyCopy(List<String> words, Path vault, Services services, Progress progress) {
    this.words = words;
    this.vault = vault;
    this.services = services;
    this.progress = progress;
    questions =
        new SecureRandom()
            .ints(1, words.size() + 1)
            .distinct()
            .limit(QUESTIONS)
            .sorted()
            .mapToObj(number -> new Question(number, new SimpleStringProperty("")))
            .toList();
  }

  /** In a file that {@code coffer recover} and the recovery script read too. */
  public void save(Path file) {
    progress.run(
        () -> {
          if (SafeFiles.canonical(file).startsWith(SafeFiles.canonical(vault))
              || CloudFolders.around(file, services.folders()).isPresent()) {
            throw new VaultException(Strings.get("key.synced"));
          }
          if (services
              .mounts()
              .mountPointOf(vault)
              .filter(SafeFiles.canonical(file)::startsWith)
              .isPresent()) {
            throw new VaultException(Strings.get("key.inside"));
          }
          if (Stream.iterate(
                  SafeFiles.canonical(file).getParent(), Objects::nonNull, Path::getParent)
              .anyMatch(Vault::exists)) {
            throw new VaultException(Strings.get("key.inVault"));
          }
          if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            throw new VaultException(Strings.get("key.exists", file));
          }
          try {
            SafeFiles.create(file, labelled().getBytes(UTF_8));
          } catch (IOException e) {
            throw VaultException.failed(Strings.get("cannot.save", file), e);
          }
        },
        () -> kept.set(Strings.get("key.saved", services.folders().shorten(file))));
  }

  public void print(String printer) {
    String page = Strings.get("key.page", labelled());
    progress.run(
        () -> Printers.print(printer, page), () -> kept.set(Strings.get("key.printed", printer)));
  }

  String vaultName() {
    return Folders.nameOf(vault);
  }

  void checkAnswers() throws VaultException {
    for (Question question : questions) {
      if (!question.answer.get().strip().equalsIgnoreCase(words.get(question.number - 1))) {
        throw new VaultException(Strings.get("confirm.wrong", question.number));
      }
    }
  }

  /** Each line of the label is a remark, and no name can break out of its line. */
  private String labelled() {
    String place =
        Ascii.truncate(Text.printable(services.folders().shorten(vault)), MAX_PLACE, "…");
    String label = Strings.get("key.label", Text.printable(vaultName()), place);
    return label.lines().map(line -> "# " + line + "\n").collect(joining()) + numbered();
  }

  private String numbered() {
    StringBuilder text = new StringBuilder();
    for (int number = 1; number <= words.size(); number++) {
      String cell = String.format(Locale.ROOT, "%2d %-9s", number, words.get(number - 1));
      text.append(number % WORDS_PER_LINE == 0 ? cell.stripTrailing() + "\n" : cell);
    }
    return text.toString();
  }
}
