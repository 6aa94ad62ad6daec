package coffer.app.overview;

import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.history.Recent;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;

/** How much of the disk an unlocked vault and its old versions take. */
final class SpaceUsed {
  private SpaceUsed() {}

  static Node row(VaultModel vault, Recent recent, Services services) {
    ObjectProperty<Long> stored = new SimpleObjectProperty<>();
    Path folder = vault.path();
    Poll<Long> poll =
        new Poll<>(
            services.worker(),
            Duration.ofSeconds(3),
            30,
            () -> () -> sizeOf(folder),
            stored::set,
            _ -> {});
    ObservableValue<String> text =
        stored
            .flatMap(
                bytes ->
                    recent.changes.map(
                        changes ->
                            Strings.get(
                                "space",
                                Strings.size(bytes),
                                Strings.size(changes.usage().usedBytes()))))
            .orElse(Strings.get("space.counting"));
    Node row = Ui.styled(Ui.row(Icon.COMPUTER.node(), Ui.text(text, "note")), "inset");
    Ui.whileInView(row, poll::tick);
    return row;
  }

  private static long sizeOf(Path folder) throws VaultException {
    long[] bytes = {0};
    try {
      Files.walkFileTree(
          folder,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              bytes[0] += attributes.size();
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException gone) {
              return FileVisitResult.CONTINUE;
            }
          });
    } catch (IOException e) {
      throw VaultException.failed(Strings.get("cannot.read", folder), e);
    }
    return bytes[0];
  }
}
