package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.View;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class FolderRaceTest extends WithOneComputer {
  /** A check looks at entries with no lock, and can meet a folder under both of its names. */
  @Test
  void aFolderThatIsLookedAtWhileItMovesIsNoDuplicateOfItself() throws Exception {
    a.tree.mkdir("one");
    a.tree.write("one/file", ONE);
    View view = Parts.tree(a.tree.fs()).view;
    Entry one = Parts.entry(a.tree.find("one"));
    Directory moving = view.directories.of(one);
    a.tree.rename("one", "two");
    Entry two = Parts.entry(a.tree.find("two"));

    try (var threads = Executors.newSingleThreadExecutor()) {
      Future<?> renames =
          threads.submit(
              () -> {
                for (int i = 0; i < 1000; i++) {
                  a.tree.rename("two", "one");
                  a.tree.rename("one", "two");
                }
                return a;
              });
      while (!renames.isDone()) {
        List.of(one, two).forEach(entry -> view.links.counts(entry, moving));
      }
      renames.get();
    }

    assertThat(a.tree.read("two/file")).isEqualTo(ONE);
  }
}
