package coffer.fs;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.core.nodes.ChangeWatcher;
import coffer.core.nodes.FileTree;
import coffer.fs.OutsideChange.What;
import coffer.vault.Mode;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A change that is announced as another's has the kernel drop the name, and with it whatever is
 * mounted there, a program's working directory and the cached pages.
 */
class OwnChangesTest {
  @ParameterizedTest
  @EnumSource
  void noneIsTakenForAnOutsideOneHoweverLongItStalls(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      tree.write("last", Tree.random(1));
      BlockingQueue<OutsideChange> heard = new LinkedBlockingQueue<>();
      tree.fs().watch(heard::add);
      assertThat(tree.list("")).containsExactly("last");
      FileTree files = Parts.tree(tree.fs());
      files.outside = stalling(files.outside);

      tree.mkdir("folder");
      tree.write("file", Tree.random(1));
      tree.chmod("file", 0600);
      tree.overwrite("file", Tree.random(2));
      tree.unlink("file");
      Files.delete(scratch.stored("last"));

      assertThat(heard.poll(2, MINUTES))
          .extracting(OutsideChange::what, OutsideChange::path)
          .containsExactly(What.REMOVED, "last");
    }
  }

  @Test
  void oneThatRaisesNoEventHidesNoLaterChange() throws Exception {
    try (Scratch scratch = new Scratch(Mode.CRYPTOMATOR)) {
      Tree tree = scratch.tree;
      FileHandle replaced = tree.create("file");
      tree.write("next", Tree.random(1));
      tree.rename("next", "file");
      Path stored = scratch.stored("file");
      BlockingQueue<OutsideChange> heard = new LinkedBlockingQueue<>();
      tree.fs().watch(heard::add);
      assertThat(tree.list("")).containsExactly("file");
      Thread.sleep(300); // The watcher falls idle.

      replaced.close();
      Thread.sleep(300);
      Files.write(stored, Files.readAllBytes(stored));

      assertThat(heard.poll(2, MINUTES))
          .extracting(OutsideChange::what, OutsideChange::path)
          .containsExactly(What.CHANGED, "file");
    }
  }

  /** As on a busy computer, where a thread can stand still at any point. */
  private static ChangeWatcher stalling(ChangeWatcher watcher) {
    return (ChangeWatcher)
        Proxy.newProxyInstance(
            ChangeWatcher.class.getClassLoader(),
            new Class<?>[] {ChangeWatcher.class},
            (_, method, arguments) -> {
              int millis = method.getName().equals("using") ? 0 : 150;
              Thread.sleep(millis);
              method.invoke(watcher, arguments);
              Thread.sleep(millis);
              return null;
            });
  }
}
