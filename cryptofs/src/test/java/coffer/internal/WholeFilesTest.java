package coffer.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WholeFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_536, 200_001})
  void aReplacedFileIsWholePrivateAndAlone(int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    Path file = Files.writeString(folder.resolve("file"), "old");

    WholeFiles.replace(file, bytes);

    assertThat(file).hasBinaryContent(bytes);
    assertThat(Files.getPosixFilePermissions(file))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    assertThat(folder.toFile().list()).containsExactly("file");
  }

  @Test
  void creatingNamesTheFileThatIsInTheWay() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "old");

    assertThatThrownBy(() -> WholeFiles.create(file, new byte[1]))
        .isInstanceOf(FileAlreadyExistsException.class)
        .hasMessage(file.toString());
    assertThat(file).hasContent("old");
  }

  @Test
  void aFailureHalfwayLeavesTheOldFileAndNoDraft() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "old");
    WholeFiles.Maker<String> failing =
        draft -> {
          draft.write(ByteBuffer.allocateDirect(1), 0);
          throw new IOException("full");
        };

    try (Descriptor opened = Descriptor.openDirectory(folder)) {
      Place top = opened.place();
      assertThatThrownBy(
              () -> WholeFiles.replace(top.resolve("draft"), 0600, failing, top::resolve))
          .hasMessage("full");
    }

    assertThat(file).hasContent("old");
    assertThat(folder.toFile().list()).containsExactly("file");
  }
}
