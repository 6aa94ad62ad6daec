package coffer.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.Password;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretTextTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void anyEditorsFileGivesTheSamePasswordWithItsSpaces(Charset charset) throws Exception {
    for (String saved : List.of(" bär ", " bär \n", " bär \r\n", "\n bär \n\n", " ba\u0308r ")) {
      assertThat(text(file(("\uFEFF" + saved).getBytes(charset)))).isEqualTo(" bär ");
    }
  }

  @Test
  void bytesThatAreNotTextAreNeverGuessedAt() {
    for (Charset charset : List.of(ISO_8859_1, UTF_16LE)) {
      assertThatThrownBy(() -> text(file("bär".getBytes(charset))))
          .hasFieldOrPropertyWithValue("reason", Reason.USAGE)
          .hasMessageContaining("as UTF-8");
    }
  }

  @Test
  void aFileThatIsTooLargeIsRefusedAndNotCutShort() throws Exception {
    String longest = "x".repeat(SecretText.MAX_SIZE);

    assertThat(text(file(longest.getBytes(UTF_8)))).isEqualTo(longest);
    assertThatThrownBy(() -> file((longest + "x").getBytes(UTF_8))).hasMessageContaining("16 KiB");
  }

  @Test
  void readingWipesTheBytes() throws Exception {
    ByteBuffer bytes = ByteBuffer.wrap("secret".getBytes(UTF_8));

    assertThat(text(new SecretText(bytes, "a test"))).isEqualTo("secret");
    assertThat(bytes.array()).containsOnly(0);
  }

  private SecretText file(byte[] bytes) throws Exception {
    return SecretText.fromFile(Files.write(folder.resolve("pw"), bytes));
  }

  private static String text(SecretText secret) throws VaultException {
    try (Password password = secret.toPassword()) {
      return password.chars().toString();
    }
  }
}
