package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.PosixException;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Nodes that nobody forgets leave memory, and come back as they were. */
class IdleNodesTest extends WithOneComputer {
  private static final Map<String, String> SMALL =
      Map.of("coffer.nodes.inMemory", "8", "coffer.cells", "4");
  private static final String LONG = "long".repeat(50);

  private int crowds;

  @BeforeAll
  static void lowerLimits() {
    SMALL.forEach(System::setProperty);
  }

  @AfterAll
  static void restoreLimits() {
    SMALL.keySet().forEach(System::clearProperty);
  }

  @Test
  void anIdStillLeadsToItsFileAfterItsNodeHasLeftMemory() throws IOException {
    a.tree.mkdir("folder");
    a.tree.write("folder/" + LONG, TWO);
    a.tree.link("link", "target");
    List<Long> ids = new ArrayList<>();
    List<WeakReference<Node>> nodes = new ArrayList<>();
    for (String path : List.of("file", "folder/" + LONG, "link")) {
      ids.add(a.tree.find(path).node().id());
      nodes.add(new WeakReference<>(a.tree.find(path).node()));
    }
    a.tree.rename("folder", "moved");
    crowd();
    assertThat(nodes).allMatch(node -> node.refersTo(null));

    assertThat(read(ids.get(0))).isEqualTo(ONE);
    assertThat(read(ids.get(1))).isEqualTo(TWO);
    assertThat(a.tree.fs().node(ids.get(2)).readLink()).asString().isEqualTo("target");
    crowd();
    assertThat(a.tree.find("moved/" + LONG).node().id()).isEqualTo(ids.get(1));
    crowd();
    try (FileHandle file = a.tree.fs().node(ids.get(1)).open(true, true)) {
      file.write(0, ByteBuffer.wrap(ONE));
    }

    assertThat(new History(a.tree.fs()).list("moved").versions())
        .extracting(History.Version::path)
        .containsExactly("/moved/" + LONG);
    assertThat(a.check()).isEmpty();
  }

  @Test
  void itFollowsARenameOutlastsARemovalAndEndsWhenItIsForgotten() throws IOException {
    a.tree.write("other", TWO);
    long id = a.tree.find("file").node().id();
    long replaced = a.tree.find("other").node().id();
    crowd();
    a.tree.rename("file", "other");
    crowd();
    assertThat(a.tree.find("other").node().id()).isEqualTo(id);
    assertThat(read(replaced)).isEqualTo(TWO);
    crowd();

    a.tree.fs().forget(id, 1);
    crowd();
    assertThat(read(id)).isEqualTo(ONE);
    crowd();
    a.tree.fs().forget(id, Long.MAX_VALUE);

    assertThatThrownBy(() -> a.tree.fs().node(id)).isInstanceOf(PosixException.class);
    assertThat(a.tree.find("other").node().id()).isNotEqualTo(id);
  }

  @Test
  void whoeverStillHoldsANodeSharesItWithEveryoneElse() throws IOException {
    Node held = a.tree.find("file").node();
    crowd();
    try (FileHandle file = held.open(true, true)) {
      crowd();
      file.write(0, ByteBuffer.wrap(TWO));

      assertThat(a.tree.find("file").node()).isSameAs(held);
      assertThat(a.tree.read("file")).isEqualTo(TWO);
    }
  }

  private void crowd() throws IOException {
    for (int file = 0; file < 30; file++) {
      a.tree.create("crowd " + crowds++).close();
    }
    a.tree.fs().flush();
    System.gc();
  }

  private byte[] read(long id) throws IOException {
    try (FileHandle file = a.tree.fs().node(id).open(false, false)) {
      return Tree.read(file);
    }
  }
}
