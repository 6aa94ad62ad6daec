package coffer.app.password;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.Password;
import org.junit.jupiter.api.Test;

class SecretBufferTest {
  @Test
  void positionsCountWholeCharactersAndLineBreaksAreDropped() {
    SecretBuffer buffer = new SecretBuffer();
    buffer.set("a🔑b🔑e\r\n");
    buffer.replace(1, 2, "");
    buffer.replace(4, 4, "\u0301");
    assertThat(buffer.length.get()).isEqualTo(5);
    try (Password password = buffer.toPassword()) {
      assertThat(password.chars().toString()).isEqualTo("ab🔑é");
    }
  }
}
