package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.History.Wish;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One file on the computer that linked it, and copies on every other. */
class HardLinksTest extends WithOneComputer {
  private static final String LONG = "in/" + "l".repeat(200);
  private static final List<String> NAMES = List.of("file", "second", LONG);
  private Computer b;

  @BeforeEach
  void linkAndShare() throws Exception {
    a.tree.mkdir("in");
    a.tree.hardLink("file", "second");
    a.tree.hardLink("second", LONG);
    b = a.another(folder.resolve("b"));
  }

  @AfterEach
  void nothingIsAmiss() throws IOException {
    try (Computer other = b) {
      assertThat(a.check()).isEmpty();
      assertThat(a.alerts()).isEmpty();
      assertThat(other.alerts()).isEmpty();
    }
  }

  @Test
  void aChangeUnderOneNameReachesAllOfThemEverywhereAlsoAfterLocking() throws Exception {
    a.unlock();
    append("second"); // The other names have not been looked up.
    a.tree.chmod("second", 0750);
    a.tree.tag("second", "shared");
    b.pull(a);

    for (String name : NAMES) {
      assertThat(links(a, name)).isEqualTo(3);
      assertThat(links(b, name)).isOne();
      assertThat(b.tree.read(name)).hasSize(3).isEqualTo(a.tree.read(name));
      assertThat(b.tree.attributes(name))
          .startsWith("750 shared")
          .isEqualTo(a.tree.attributes("file"));
    }
    assertThat(a.tree.find("file").node()).isSameAs(a.tree.find(LONG).node());
    assertThat(b.check()).isEmpty();
  }

  @Test
  void anEditOfOneCopyElsewhereTakesThatNameAlone() throws Exception {
    b.tree.overwrite("second", TWO);
    a.pull(b);
    assertThat(a.tree.read("second")).isEqualTo(TWO);
    assertThat(a.tree.read("file")).isEqualTo(ONE);

    append("file");
    b.pull(a);
    assertThat(links(a.unlock(), "file")).isEqualTo(2);
    assertThat(b.tree.describe()).isEqualTo(a.tree.describe());
    assertThat(b.tree.read("second")).isEqualTo(TWO);
    assertThat(b.tree.read(LONG)).hasSize(3);
    assertThat(b.check()).isEmpty();
  }

  @Test
  void historyKeepsARemovedNameAsItWasWhileTheOthersChange() throws Exception {
    a.unlock();
    a.tree.unlink("second");
    a.tree.overwrite("file", TWO);
    assertThat(links(a, "file")).isEqualTo(2);

    History history = new History(a.tree.fs());
    history.restore(new Wish("second", null, null, null), () -> {});
    assertThat(a.tree.read("second")).isEqualTo(ONE);
    assertThat(a.tree.read(LONG)).isEqualTo(TWO);
    history.restore(new Wish(LONG, null, null, "earlier"), () -> {});
    assertThat(a.tree.read("earlier")).isEqualTo(ONE);
  }

  @Test
  void theyStayOneFileWhenSealedAnewAfterARevocation() throws Exception {
    a.revoke(b);
    byte[] before = a.storedBytes("file");
    a.unlock();
    append("file");

    a.unlock();
    for (String name : NAMES) {
      assertThat(links(a, name)).isEqualTo(3);
      assertThat(a.tree.read(name)).hasSize(3);
      assertThat(ByteBuffer.wrap(a.storedBytes(name), 0, 48))
          .isNotEqualTo(ByteBuffer.wrap(before, 0, 48));
    }
  }

  @Test
  void anExchangeArrivesAndAFifoDoesNot() throws Exception {
    a.tree.write("other", TWO);
    Snapshot before = a.snapshot();
    a.tree.fifo("in/fifo");
    a.tree.rename("in/fifo", "fifo");
    assertThat(a.snapshot().files().keySet())
        .filteredOn(path -> !path.startsWith("journal/"))
        .isSubsetOf(before.files().keySet());

    a.tree.exchange("other", LONG);
    a.tree.exchange("in", "second");
    b.pull(a);
    assertThat(b.tree.list("")).containsExactly("file", "in", "other", "second");
    assertThat(b.tree.read("other")).isEqualTo(b.tree.read("in")).isEqualTo(ONE);
    assertThat(b.tree.read("second" + LONG.substring(2))).isEqualTo(TWO);
    assertThat(b.check()).isEmpty();
    assertThat(a.unlock().tree.find("fifo").attributes().isSpecial()).isTrue();
    assertThat(links(a, "other")).isEqualTo(3);
  }

  @Test
  void aModeThatIsSetOnOneCopyReachesEveryName() throws Exception {
    b.pull(a);
    b.tree.chmod("second", 0751);
    a.pull(b);
    String set = b.tree.attributes("second");

    for (String name : NAMES) {
      assertThat(a.tree.attributes(name)).isEqualTo(set);
    }
    b.pull(a);
    for (String name : NAMES) {
      assertThat(b.tree.attributes(name)).isEqualTo(set);
    }
  }

  private void append(String path) throws IOException {
    try (FileHandle file = a.tree.find(path).node().open(true, false)) {
      file.write(1, ByteBuffer.wrap(TWO));
    }
  }

  private static long links(Computer one, String path) throws IOException {
    return one.tree.find(path).attributes().links();
  }
}
