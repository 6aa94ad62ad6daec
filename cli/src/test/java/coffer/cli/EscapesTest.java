package coffer.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import org.junit.jupiter.api.Test;

/** A file's name may come from anyone who shares the vault. */
class EscapesTest {
  @Test
  void noNameSteersTheTerminalOrStartsALine() {
    assertThat(Escapes.text("a\033[2J\nb\u202ec\u009b"))
        .isEqualTo("a\\x1b[2J\\x0ab\\u202ec\\u009b");
    assertThat(Escapes.text("Bär 日本")).isEqualTo("Bär 日本");
  }

  @Test
  void aNameCannotPassForAnEscapedOne() {
    assertThat(Escapes.text("\\x0a")).isNotEqualTo(Escapes.text("\n"));
  }

  @Test
  void aNameCannotPassForTwoColumns() {
    assertThat(Escapes.word("one")).isEqualTo("one");
    assertThat(Escapes.word("")).isEqualTo("\"\"");
    assertThat(Escapes.word("a\" \"b")).isEqualTo("\"a\\\" \\\"b\"");
    assertThat(Escapes.word("a\u00a0b")).startsWith("\"");
  }

  @Test
  void jsonKeepsItsValueAndSteersNothing() {
    String name = "a\u202e\u009b\177é";
    String json = Escapes.json(new Gson().toJson(name));

    assertThat(json).doesNotContain("\u202e", "\u009b", "\177");
    assertThat(new Gson().fromJson(json, String.class)).isEqualTo(name);
  }
}
