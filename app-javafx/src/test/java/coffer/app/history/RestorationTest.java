package coffer.app.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an undo does by itself, with a plain folder in the place of the mount. */
class RestorationTest {
  @TempDir Path mount;
  @TempDir Path outside;
  private Restoration restoration;

  @BeforeEach
  void begin() {
    restoration = new Restoration(null, mount, null, _ -> {});
  }

  @Test
  void nothingIsRemovedOrMovedThroughALink() throws Exception {
    Files.writeString(outside.resolve("only"), "copy");
    Files.writeString(mount.resolve("secret"), "text");
    Files.createSymbolicLink(mount.resolve("Photos"), outside);

    restoration.remove(List.of("/Photos/only"), "/Photos");
    restoration.move("/Photos/only", "/only");
    restoration.move("/secret", "/Photos/secret");

    assertThat(restoration.changesAnything()).isFalse();
  }

  @Test
  void aLinkThatComesAfterThePreviewIsNotFollowed() throws Exception {
    Files.writeString(mount.resolve("secret"), "text");
    assertThat(restoration.move("/secret", "/Photos/secret")).isTrue();
    Files.createSymbolicLink(mount.resolve("Photos"), outside);

    assertThat(restoration.run(_ -> {}).failures()).hasSize(1);
    assertThat(outside).isEmptyDirectory();
  }

  @Test
  void lockingAfterThePreviewLeavesNoNameOnTheDisk() throws Exception {
    Path file = Files.writeString(mount.resolve("note"), "text");
    assertThat(restoration.move("/note", "/Divorce/note")).isTrue();
    Files.delete(file);

    assertThat(restoration.run(_ -> {}).failures()).hasSize(1);
    assertThat(mount).isEmptyDirectory();
  }
}
