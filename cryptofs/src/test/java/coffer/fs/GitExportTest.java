package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.SharedHistory.Exported;
import coffer.fs.SharedHistory.Moment;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.Protection;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Exports to real git, and holds every snapshot of random work against what was there. */
class GitExportTest extends WithOneComputer {
  private static final List<String> NAMES = List.of("a", "b", "c d", "\"é\\\n", "l".repeat(200));

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void everySnapshotOfRandomWorkIsTheSameInGitAndOnANewComputer(int seed) throws Exception {
    Random random = new Random(seed);
    Map<String, Map<String, String>> snapshots = new LinkedHashMap<>();
    Path repository = folder.resolve("git");
    try (Computer b = a.another(folder.resolve("b"))) {
      for (int round = 0; round < 16; round++) {
        Computer one = round % 3 == 0 ? b : a;
        for (int step = 0; step < 6; step++) {
          act(one, random);
        }
        if (random.nextBoolean()) {
          one.shared().createSnapshot("s" + round);
          snapshots.put("s" + round, one.tree.describe());
        }
        (one == a ? b : a).pull(one);
        if (round % 5 == 4) {
          assertThat(export(a, repository, "/").failures()).isEmpty();
          assertThat(checkedOut(repository)).isEqualTo(files(a.tree.describe()));
        }
      }
    }
    assertThat(export(a, repository, "/").notKept()).isZero();
    assertThat(export(a, repository, "/")).isEqualTo(new Exported(0, 0, 0, List.of()));
    assertThat(git(repository, "fsck", "--strict", "--no-progress")).isEmpty();
    assertThat(git(repository, "log", "--format=%an").lines().distinct()).hasSize(2).contains("b");

    try (Computer c = a.another(folder.resolve("c"))) {
      Path again = folder.resolve("again");
      assertThat(export(c, again, "/").notKept()).isZero();
      assertThat(git(again, "log", "--format=%T")).isEqualTo(git(repository, "log", "--format=%T"));
      for (var snapshot : snapshots.entrySet()) {
        assertThat(SnapshotsTest.describe(c, new Moment(snapshot.getKey(), null)))
            .isEqualTo(snapshot.getValue());
        git(repository, "checkout", "--quiet", snapshot.getKey());
        assertThat(checkedOut(repository)).isEqualTo(files(snapshot.getValue()));
      }
    }
  }

  @Test
  void namesThatGitReservesAreChangedAndOnePathCanBeChosen() throws Exception {
    for (String name : List.of("d", "d/.git", "d/GIT~1")) {
      a.tree.mkdir(name);
    }
    a.tree.write("d/.git/config", ONE);
    a.tree.write("d/GIT~1/run", ONE);
    a.tree.chmod("d/GIT~1/run", 0755);
    a.tree.link("d/.gitmodules", "elsewhere");
    a.shared().createSnapshot("before the ~ end.lock");
    Path repository = folder.resolve("git");
    export(a, repository, "d");

    assertThat(git(repository, "fsck", "--strict", "--no-progress")).isEmpty();
    assertThat(git(repository, "ls-files", "--format=%(objectmode) %(path)"))
        .isEqualTo("100644 d/.git_/config\n120000 d/.gitmodules_\n100755 d/GIT~1_/run\n");
    assertThat(git(repository, "tag")).isEqualTo("before-the---end-lock\n");
    assertThatThrownBy(() -> export(a, repository, "/")).hasMessageContaining("of something else");
    assertThatThrownBy(() -> export(a, a.vault.resolve("git"), "/"))
        .hasMessageContaining("would sync");
    assertThatThrownBy(() -> export(a, a.home, "/")).hasMessageContaining("not an empty folder");
  }

  @Test
  void noNameStartsALineOfACommitsMessage() throws Exception {
    a.snapshot();
    a.tree.write("a\nb\u2028c\u2029d", ONE);
    a.snapshot();
    Path repository = folder.resolve("git");
    export(a, repository, "/");

    assertThat(git(repository, "log", "--format=%B")).contains("a?b?c?d");
  }

  @Test
  void aSnapshotThatLacksAFileGetsItsTagOnlyOnceThatHasCome() throws Exception {
    a.shared().createSnapshot("s");
    a.tree.overwrite("file", TWO);
    Snapshot whole = a.snapshot();
    Snapshot lacking = a.snapshot();
    lacking.files().keySet().removeIf(name -> name.endsWith(".piece"));
    Path repository = folder.resolve("git");
    try (Computer c = new Computer(folder.resolve("c"))) {
      c.restore(lacking);
      c.locked().recover(a.recoveryKey(), "c", Protection.SOFTWARE, Computer.PASSWORD);
      c.unlock();
      for (int time = 0; time < 2; time++) {
        assertThat(export(c, repository, "/").failures()).hasSize(1);
        assertThat(git(repository, "tag")).isEmpty();
      }

      whole.files().putAll(c.snapshot().files());
      c.restore(whole);
      assertThat(export(c, repository, "/").failures()).isEmpty();
    }
    git(repository, "checkout", "--quiet", "s");
    assertThat(checkedOut(repository)).containsOnly(Map.entry("file", Tree.file(ONE)));
  }

  private static void act(Computer on, Random random) throws IOException {
    Map<String, String> all = on.tree.describe();
    List<String> folders = new ArrayList<>(List.of(""));
    all.forEach(
        (path, what) ->
            folders.addAll(
                what.equals("directory") && path.length() < 500 ? List.of(path + '/') : List.of()));
    String fresh =
        folders.get(random.nextInt(folders.size())) + NAMES.get(random.nextInt(NAMES.size()));
    String any = all.isEmpty() ? fresh : List.copyOf(all.keySet()).get(random.nextInt(all.size()));
    byte[] bytes = new byte[random.nextInt(random.nextInt(4) == 0 ? 400_000 : 50)];
    random.nextBytes(bytes);
    try {
      boolean isFile = all.containsKey(any) && on.tree.find(any).attributes().isRegular();
      long size = isFile ? on.tree.find(any).attributes().size() : 0;
      switch (all.isEmpty() ? 0 : random.nextInt(isFile ? 11 : 7)) {
        case 0, 1 -> on.tree.write(fresh, bytes);
        case 2 -> on.tree.mkdir(fresh);
        case 3 -> on.tree.link(fresh, "to " + bytes.length);
        case 4, 5 -> on.tree.rename(any, fresh);
        case 6 -> on.tree.removeAll(any);
        case 7 -> on.tree.overwrite(any, bytes);
        case 8 -> SharedHistoryTest.write(on, any, random.nextLong(size + 1), bytes);
        default -> SharedHistoryTest.write(on, any, size, bytes);
      }
    } catch (PosixException e) {
      assertThat(e.errno())
          .isIn(Errno.EEXIST, Errno.EISDIR, Errno.EINVAL, Errno.ENOTDIR, Errno.ENOTEMPTY);
    }
  }

  private static Exported export(Computer from, Path repository, String path) throws IOException {
    return from.shared().exportToGit(repository, path, () -> {});
  }

  private static Map<String, String> files(Map<String, String> tree) {
    return Maps.filterValues(tree, what -> !what.equals("directory"));
  }

  private static Map<String, String> checkedOut(Path repository) throws IOException {
    Map<String, String> all = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(repository)) {
      for (Path path : paths.filter(one -> !one.startsWith(repository.resolve(".git"))).toList()) {
        if (Files.isSymbolicLink(path)) {
          all.put(repository.relativize(path).toString(), "link " + Files.readSymbolicLink(path));
        } else if (Files.isRegularFile(path)) {
          all.put(repository.relativize(path).toString(), Tree.file(Files.readAllBytes(path)));
        }
      }
    }
    return all;
  }

  private static String git(Path repository, String... arguments) throws Exception {
    Process git =
        new ProcessBuilder(Lists.asList("git", arguments))
            .directory(repository.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(git.getInputStream().readAllBytes(), UTF_8);
    assertThat(git.waitFor()).as(said).isZero();
    return said;
  }
}
