package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.vault.Mode;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A folder that has both spellings of a name is copied in, as rsync, cp and tar do it. */
class SpellingsTest {
  private static final String NFC = "caf\u00e9";
  private static final String NFD = "cafe\u0301";
  private static final byte[] BYTES = Tree.random(1);

  @ParameterizedTest
  @EnumSource
  void replacingAFileUnderItsOtherSpellingIsReported(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      for (List<String> order : List.of(List.of(NFC, NFD), List.of(NFD, NFC))) {
        String first = order.get(0);
        String second = order.get(1);
        for (String way : List.of("rsync", "cp", "tar")) {
          tree.write(first, BYTES);
          replace(tree, way, first);
          assertThat(scratch.reported).as("%s, under one spelling", way).isEmpty();

          replace(tree, way, second);
          assertThat(scratch.reported)
              .as(way)
              .singleElement()
              .asString()
              .contains("other spelling");
          assertThat(scratch.vault().resolve(scratch.reported.removeFirst().storedPath()))
              .isEqualTo(scratch.stored(first));
          tree.unlink(second);
        }
      }
    }
  }

  private static void replace(Tree tree, String way, String name) throws IOException {
    switch (way) {
      case "rsync" -> {
        tree.write("draft", BYTES);
        tree.rename("draft", name);
      }
      case "cp" -> tree.overwrite(name, BYTES);
      default -> {
        tree.unlink(name);
        tree.write(name, BYTES);
      }
    }
  }
}
