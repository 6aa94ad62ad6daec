package coffer.app.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LanguageTest {
  @Test
  void theFirstVariableThatIsSetDecides() {
    Map<String, String> session = Map.of("LC_ALL", "C.UTF-8", "LANG", "de_DE.UTF-8@euro");

    assertThat(Language.of("", session)).contains(Locale.GERMANY);
    assertThat(Language.of("fr_CA", session)).contains(Locale.CANADA_FRENCH);
    assertThat(Language.of("fr_CA", Map.of("LANGUAGE", "it:en"))).contains(Locale.ITALIAN);
    assertThat(Language.of("C.UTF-8", session)).isEmpty();
    assertThat(Language.of("", Map.of())).isEmpty();
  }
}
