package coffer.app.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ResourceBundle;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StringsTest {
  @Test
  void theCodeAndTheBundleNameTheSameKeys() throws IOException {
    Set<String> used = new TreeSet<>();
    Pattern call = Pattern.compile("Strings\\.get\\(\\s*\"([^\"]+)\"");
    try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        call.matcher(Files.readString(file)).results().forEach(match -> used.add(match.group(1)));
      }
    }
    ResourceBundle bundle = ResourceBundle.getBundle("coffer.app.strings");
    assertThat(bundle.keySet()).containsExactlyInAnyOrderElementsOf(used);
    for (String key : used) {
      assertThat(bundle.getString(key)).doesNotContain("'");
      assertThat(Strings.get(key, 2, 2, 2, 2)).doesNotContain("{");
    }
  }
}
