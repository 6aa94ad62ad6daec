package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NameBytesTest {
  @Test
  void anyBytesComeBackAndOnlyUtf8IsText() {
    // Enough to spell cut and overlong forms, surrogates, U+FFFD and the pair that ends in U+DC80.
    byte[] alphabet = HexFormat.of().parseHex("3f418082909fa0b2bdbfc0c3edeff0f4ff");
    Random random = new Random(8);
    for (int round = 0; round < 50_000; round++) {
      byte[] bytes = new byte[random.nextInt(7)];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = alphabet[random.nextInt(alphabet.length)];
      }
      String name = NameBytes.decode(bytes);
      boolean valid = Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes);
      if (!Arrays.equals(NameBytes.encode(name), bytes) || NameBytes.isText(name) != valid) {
        throw new AssertionError(HexFormat.of().formatHex(bytes));
      }
    }
  }

  @Test
  void halfOfAPairIsNoStrayByte() {
    String pair = Character.toString(0x1f480);
    String name = NameBytes.decode(HexFormat.of().parseHex("f09f928080"));

    assertThat(NameBytes.isText(pair)).isTrue();
    assertThat(NameBytes.escapeInJson(name)).isEqualTo(pair + "\\udc80");
  }
}
