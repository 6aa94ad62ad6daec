package coffer.sync.round;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.posix.Descriptor;
import coffer.sync.local.FileState;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.sync.local.WorkFolder.Hold;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergeTest {
  private static final String PATH = "d/AB/" + "C".repeat(30) + "/" + "A".repeat(24) + ".c9r";

  /** Asking the journal reads the file again, which must not pass for having judged it. */
  @ParameterizedTest(name = "{0}, written during {1}")
  @CsvSource({
    "TAKE, decide",
    "TAKE, hold",
    "TAKE, neither",
    "REMOVE_HERE, decide",
    "REMOVE_HERE, hold",
    "REMOVE_HERE, neither"
  })
  void aFileThatIsWrittenWhileItIsJudgedStays(Step step, String during, @TempDir Path folder)
      throws IOException {
    Path vault = folder.resolve("vault");
    Path stored = write(vault.resolve(PATH), "old");
    write(vault.resolve(WorkFolder.INBOX).resolve(PATH), "theirs");
    try (Descriptor top = Descriptor.openDirectory(vault);
        StateTable table = new StateTable(folder.resolve("state.db"), true)) {
      LocalSide side = new LocalSide(vault, top.place(), Mode.SEALED, table, null, _ -> {});
      side.together(
          () -> {
            new Notes(side).add("other", 1, new Notes.Line(PATH, 3, 6, 0));
            FileState file = table.get(PATH);
            file.flags.clear();
            side.local.read(file);
            file.sent(1);
            file.remoteStamp = 2;
            file.fetched = 3;
            table.put(file);
          });
      Rules rules =
          new Rules() {
            @Override
            public Step decide(Facts facts) throws IOException {
              meanwhile("decide", facts);
              return step;
            }

            @Override
            public Hold hold(Facts facts) throws IOException {
              meanwhile("hold", facts);
              return Hold.NOT;
            }

            private void meanwhile(String now, Facts facts) throws IOException {
              if (now.equals(during)) {
                Files.writeString(stored, " and new", StandardOpenOption.APPEND);
                side.local.refresh(facts.file());
              }
            }
          };

      new Merge(side, rules, new Notes(side), /* listings= */ null, /* review= */ null)
          .run(List.of(PATH), /* removing= */ true);
    }

    assertThat(Files.exists(stored) ? Files.readString(stored) : "gone")
        .isEqualTo(
            !during.equals("neither") ? "old and new" : step == Step.TAKE ? "theirs" : "gone");
  }

  private static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
