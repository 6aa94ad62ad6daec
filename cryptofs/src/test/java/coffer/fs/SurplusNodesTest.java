package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Which nodes a mount asks the kernel to forget. */
class SurplusNodesTest extends WithOneComputer {
  private static final int KEPT = 200;

  @Test
  void theLeastRecentlyUsedGoEvenPastManyThatAreInUse() throws IOException {
    CryptoFileSystem fs = a.tree.fs();
    List<Long> inUse = new ArrayList<>();
    Set<Long> idle = new HashSet<>();
    int offered = 0;
    for (int i = 0; i < 3000; i++) {
      a.tree.create("f" + i).close();
      (i < 600 ? inUse : idle).add(a.tree.find("f" + i).node().id());
      long favourite = a.tree.find("file").node().id();
      for (long id : fs.surplusNodes(KEPT)) {
        assertThat(id).isNotEqualTo(favourite);
        offered++;
        if (idle.remove(id)) {
          fs.forget(id, Long.MAX_VALUE);
        }
      }
      assertThat(idle).hasSizeLessThan(inUse.size());
    }

    assertThat(offered).isLessThanOrEqualTo(4 * 3000);
    assertThat(fs.surplusNodes(KEPT)).as("with no new nodes").isEmpty();
  }

  @Test
  void aLargeFoldersNodesStayUntilAsManyOthersHaveCome() throws IOException {
    CryptoFileSystem fs = a.tree.fs();
    int count = 4200;
    for (int i = 0; i < count; i++) {
      a.tree.create("f" + i).close();
      fs.forget(a.tree.find("f" + i).node().id(), Long.MAX_VALUE);
    }

    for (Name name : fs.namespace().list(fs.root())) {
      assertThat(fs.namespace().lookup(fs.root(), name)).isNotNull();
      assertThat(fs.surplusNodes(KEPT)).isEmpty();
    }
    for (int i = 0; i < count; i++) {
      fs.forget(a.tree.find("file").node().id(), Long.MAX_VALUE); // So the next has a new node.
    }
    assertThat(fs.surplusNodes(KEPT)).isNotEmpty();
  }
}
