package coffer.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RecoveryKeyTest {
  private final byte[] bits = new byte[32];
  private final List<String> words;

  RecoveryKeyTest() {
    new Random(1).nextBytes(bits);
    words = new ArrayList<>(new RecoveryKey(bits).words());
  }

  @Test
  void isSpelledAsBip39() {
    assertThat(String.join(" ", new RecoveryKey(new byte[32]).words()))
        .isEqualTo("abandon ".repeat(23) + "art");
  }

  @Test
  void isReadWhateverItsCaseNumberingAndLineBreaks() throws Exception {
    StringBuilder text = new StringBuilder("\uFEFF");
    for (int i = 0; i < words.size(); i++) {
      text.append(i + 1).append(". ").append(words.get(i).toUpperCase(Locale.ROOT)).append("\r\n");
    }
    assertThat(RecoveryKey.parse(text).bytes).isEqualTo(bits);
  }

  @Test
  void aRemarkIsSkippedHoweverTheFileIsSavedButNeverARowOfTheKey() throws Exception {
    String key = String.join(" ", words);
    String file = "# Coffer: “zoo 1 art” 上海 café\r\n# /zoo/Ωmega\r\n" + key + "\r\n";
    for (String encoding : List.of("UTF-8", "UTF-16", "x-UTF-16LE-BOM", "windows-1252")) {
      assertThat(RecoveryKey.read(Charset.forName(encoding).encode(file)).bytes).isEqualTo(bits);
    }
    assertThat(RecoveryKey.parse("\uFEFF" + file).bytes).isEqualTo(bits);
    assertThat(RecoveryKey.parse("# " + key.replace(" ", "\n# ")).bytes).isEqualTo(bits);
  }

  @Test
  void saysWhatIsWrong() {
    assertThatThrownBy(() -> RecoveryKey.parse(String.join(" ", words.subList(0, 23))))
        .hasMessageContaining("this has 23");
    assertThatThrownBy(() -> RecoveryKey.parse("My key:\n" + String.join(" ", words)))
        .hasMessageContaining("this has 26. Put \"# \" before");
    Collections.swap(words, 0, 1);
    assertThatThrownBy(() -> RecoveryKey.parse(String.join(" ", words)))
        .hasMessageContaining("out of order");
    words.set(6, "zzzz");
    assertThatThrownBy(() -> RecoveryKey.parse(String.join(" ", words)))
        .hasMessageContaining("Word 7, \"zzzz\"");
    assertThatThrownBy(() -> RecoveryKey.parse("word ".repeat(44)))
        .hasMessageContaining("Cryptomator's app");
  }

  @Test
  void suggestsTheWordThatWasMeant() {
    for (int i = 0; i < words.size(); i++) {
      String word = words.get(i);
      List<String> typed = new ArrayList<>(words);
      typed.set(i, i % 2 == 0 ? word.substring(0, word.length() - 1) + 'q' : "q" + word);
      assertThatThrownBy(() -> RecoveryKey.parse(String.join(" ", typed)))
          .hasMessageContaining("Word " + (i + 1) + ", ")
          .hasMessageEndingWith("nearest is \"" + word + "\".");
    }
  }
}
