package coffer.app.ui;

import coffer.app.core.Folders;
import coffer.app.core.Strings;
import java.io.File;
import java.nio.file.Path;
import java.util.Optional;
import javafx.beans.property.StringProperty;
import javafx.scene.Node;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;
import javafx.stage.DirectoryChooser;
import javafx.stage.FileChooser;
import org.jspecify.annotations.Nullable;

/** The desktop's own dialogs for choosing files and folders. */
public final class Choosers {
  private Choosers() {}

  public static Optional<Path> folder(Node owner, String title, Path start) {
    DirectoryChooser chooser = new DirectoryChooser();
    chooser.setTitle(title);
    chooser.setInitialDirectory(start.toFile());
    return chosen(chooser.showDialog(owner.getScene().getWindow()));
  }

  /** A folder's path to type, with a button that chooses one instead. */
  public static VBox folderField(String name, StringProperty typed, Folders folders) {
    TextField input = Ui.input(typed);
    Runnable choose =
        () -> folder(input, name, folders.home()).map(folders::shorten).ifPresent(typed::set);
    return Ui.field(name, input, Ui.button(Strings.get("choose"), choose));
  }

  public static Optional<Path> file(Node owner, String title, Path start) {
    return chosen(chooser(title, start).showOpenDialog(owner.getScene().getWindow()));
  }

  public static Optional<Path> newFile(Node owner, String title, Path start, String name) {
    FileChooser chooser = chooser(title, start);
    chooser.setInitialFileName(name);
    return chosen(chooser.showSaveDialog(owner.getScene().getWindow()));
  }

  private static Optional<Path> chosen(@Nullable File file) {
    return Optional.ofNullable(file).map(File::toPath);
  }

  private static FileChooser chooser(String title, Path start) {
    FileChooser chooser = new FileChooser();
    chooser.setTitle(title);
    chooser.setInitialDirectory(start.toFile());
    return chooser;
  }
}
