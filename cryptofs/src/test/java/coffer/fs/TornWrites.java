package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.content.Step;
import coffer.core.view.CopyNames;
import coffer.fs.Faults.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** What {@link CrashTest} runs under {@link Faults}: each operation, stopped at each step. */
final class TornWrites {
  private static final boolean LONG_FORM = Boolean.getBoolean("coffer.long");
  private static final int STRIDE = 17;
  private static final int BLOCK = 32_768;
  private static final String LONG = "long".repeat(50);

  private interface Action {
    void run(Tree tree) throws IOException;
  }

  private interface Edit {
    void run(FileHandle file) throws IOException;
  }

  /** Where it passes through a state that is neither its first nor its last, it has two parts. */
  private record Scenario(String name, String uses, Action first, Action then) {}

  private final Keys keys;
  private final Path folder;
  private final List<Scenario> scenarios = new ArrayList<>();
  private final List<DamageException> reported = new CopyOnWriteArrayList<>();
  private final Map<String, Integer> counts = new TreeMap<>();
  private int round;

  private TornWrites(Keys keys, Path folder) {
    this.keys = keys;
    this.folder = folder;
    edit("append", file -> file.write(2 * BLOCK + 100, data(BLOCK + 7)));
    edit("append after a reservation", file -> file.write(2 * BLOCK + 100, data(3 * BLOCK)));
    edit("overwrite", file -> file.write(10, data(BLOCK)));
    edit("overwrite and grow", file -> file.write(BLOCK + 5, data(2 * BLOCK)));
    edit("shrink", file -> file.truncate(BLOCK - 9));
    edit("shrink to a block", file -> file.truncate(BLOCK));
    edit("shrink the tail", file -> file.truncate(2 * BLOCK + 50));
    edit("extend", file -> file.truncate(4L * BLOCK));
    edit("empty", file -> file.truncate(0));
    add("rewrite", "f", t -> change(t, "f", f -> f.truncate(0)), t -> t.overwrite("f", bytes(70)));
    add("seal anew", "f", _ -> keys.retire(), t -> change(t, "f", f -> f.write(3, data(9))));
    for (String name : List.of("new", LONG)) {
      String length = name.equals(LONG) ? ", long" : "";
      add("create" + length, "", t -> t.write(name, new byte[0]), t -> append(t, name));
      add("mkdir" + length, "", t -> t.mkdir(name));
      add("link" + length, "", t -> t.link(name, "target".repeat(30)));
      add("rename" + length, "f d", t -> t.rename("f", "d/" + name));
      add("rename a folder" + length, "d", t -> t.rename("d", name));
    }
    add("rename from long", "L", t -> t.rename(LONG, "short"));
    add("replace", "f L", t -> t.rename("f", LONG));
    add("replace a file by a link", "f l", t -> t.rename("l", "f"));
    add("replace a folder", "d", t -> t.mkdir("e"), t -> t.rename("d", "e"));
    add("unlink", "L", t -> t.unlink(LONG));
    add("rmdir", "d", t -> t.unlink("d/in"), t -> t.rmdir("d"));
  }

  public static void main(String[] arguments) throws Exception {
    for (Mode mode : Mode.values()) {
      Path folder = Path.of(arguments[0], mode.name());
      try (Keys keys = new Keys(mode, folder)) {
        TornWrites test = new TornWrites(keys, folder);
        for (Scenario scenario : test.scenarios) {
          test.tear(scenario);
        }
        test.failsWithoutTheLog();
        test.changePassword();
        System.out.println(mode + " " + test.counts);
      }
    }
  }

  private void tear(Scenario scenario) throws IOException {
    List<Map<String, byte[]>> states = new ArrayList<>();
    try (Tree tree = open(prepare(scenario))) {
      states.add(state(tree));
      scenario.first.run(tree);
      states.add(state(tree));
      scenario.then.run(tree);
      states.add(state(tree));
    }
    // In the short form, each mode takes one kind of full disk and the other mode the other.
    Kind full =
        (scenarios.indexOf(scenario) % 2 == 0) == (keys.vault.mode() == Mode.SEALED)
            ? Kind.FULL
            : Kind.FULL_ONCE;
    for (Kind kind :
        LONG_FORM ? List.of(Kind.CRASH, Kind.FULL_ONCE, Kind.FULL) : List.of(Kind.CRASH, full)) {
      // The short form takes a few steps, from a start that differs between operations.
      int step =
          LONG_FORM
              ? 1
              : 1
                  + (scenarios.indexOf(scenario) + (keys.vault.mode() == Mode.SEALED ? 0 : 5))
                      % STRIDE;
      while (round(scenario, states, kind, step, true)) {
        step += LONG_FORM ? 1 : STRIDE;
      }
      assertThat(step > 1 || kind != Kind.CRASH || !LONG_FORM)
          .as("steps of " + scenario.name)
          .isTrue();
    }
  }

  /** Returns false once the step is beyond the last. */
  private boolean round(
      Scenario scenario, List<Map<String, byte[]>> states, Kind kind, int step, boolean withLog)
      throws IOException {
    // The recovery is interrupted at one of its steps, and in some long rounds at each in turn.
    boolean everyStep =
        LONG_FORM && kind == Kind.CRASH && step == 8 + scenarios.indexOf(scenario) % 8;
    for (int second = everyStep ? 1 : 5 + round % 11; ; second++) {
      String what =
          "%s, %s at step %d, recovery at %d".formatted(scenario.name, kind, step, second);
      Path vault = prepare(scenario);
      Tree tree = open(vault);
      Faults.arm(kind, step);
      IOException failure = attempt(() -> scenario.first.run(tree));
      failure = failure != null ? failure : attempt(() -> scenario.then.run(tree));
      if (kind == Kind.FULL_ONCE) { // Then nothing needs mending.
        judge(what, state(tree), failure == null ? List.of(states.getLast()) : states, false);
      }
      boolean locked = attempt(tree::close) == null;
      if (!Faults.disarm()) {
        return false;
      }
      if (kind != Kind.CRASH) {
        assertThat(locked).as(what).isTrue();
        assertThat(failure == null || isFull(failure)).as(what + ": " + failure).isTrue();
      }
      if (!withLog) {
        MoreFiles.deleteDirectoryContents(Path.of(vault + ".local/undo"));
      }
      Faults.arm(round % 3 == 0 ? Kind.FULL : Kind.CRASH, second);
      attempt(() -> open(vault).close());
      boolean interrupted = Faults.disarm();
      reported.clear();
      try (Tree next = open(vault)) {
        verify(what, next, failure == null ? List.of(states.getLast()) : states);
      } catch (IOException e) {
        throw new AssertionError(what, e);
      }
      assertThat(Path.of(vault + ".local/undo")).isEmptyDirectory();
      counts.merge(kind.name(), 1, Integer::sum);
      counts.merge("recoveries interrupted", interrupted ? 1 : 0, Integer::sum);
      if (!everyStep || !interrupted) {
        return true;
      }
    }
  }

  private void verify(String what, Tree tree, List<Map<String, byte[]>> states) throws IOException {
    judge(what, state(tree), states, true);
    if (tree.fs().verifier().isPresent()) {
      assertThat(tree.fs().verifier().get().survey()).as(what).isEmpty();
    }
    // No one step puts a link in a file's place, so for a moment there are both.
    boolean twoSteps = what.startsWith("replace a file by a link");
    assertThat(Checker.run(tree.fs(), false, _ -> {}).findings())
        .as(what)
        .allMatch(item -> twoSteps && item.severity() == Health.Severity.CONFLICT);
    assertThat(reported)
        .as(what)
        .allMatch(report -> twoSteps && report.category() == DamageException.Category.CONFLICT);
  }

  /** The names are those of one state. A file may have blocks of several, and a length between. */
  private static void judge(
      String what, Map<String, byte[]> found, List<Map<String, byte[]>> states, boolean mayMix) {
    if (found.keySet().removeIf(CopyNames::isDerived)) {
      assertThat(found).as(what).containsKey("f");
      return;
    }
    assertThat(states)
        .as(what + ": " + found.keySet())
        .anyMatch(s -> fits(found, s, states, mayMix));
  }

  private static boolean fits(
      Map<String, byte[]> found,
      Map<String, byte[]> state,
      List<Map<String, byte[]>> states,
      boolean mayMix) {
    return found.keySet().equals(state.keySet())
        && found.keySet().stream()
            .allMatch(
                path ->
                    Arrays.equals(found.get(path), state.get(path))
                        || (mayMix
                            && states.getLast().keySet().containsAll(states.getFirst().keySet())
                            && isMix(found.get(path), path, states)));
  }

  private static boolean isMix(byte[] bytes, String path, List<Map<String, byte[]>> states) {
    List<byte[]> versions = states.stream().map(s -> s.getOrDefault(path, new byte[0])).toList();
    boolean mix = versions.stream().anyMatch(version -> version.length <= bytes.length);
    for (int at = 0; at < bytes.length; at += BLOCK) {
      int from = at;
      int to = Math.min(bytes.length, at + BLOCK);
      mix &=
          versions.stream()
              .anyMatch(v -> v.length >= to && Arrays.equals(v, from, to, bytes, from, to));
    }
    return mix;
  }

  private void failsWithoutTheLog() throws IOException {
    Scenario append = scenarios.getFirst();
    List<Map<String, byte[]>> states = new ArrayList<>();
    try (Tree tree = open(prepare(append))) {
      states.add(state(tree));
      append.then.run(tree);
      states.add(state(tree));
    }
    assertThatThrownBy(
            () -> {
              for (int step = 8; round(append, states, Kind.CRASH, step, false); step++) {}
            })
        .hasCauseInstanceOf(DamageException.class);
  }

  private void changePassword() throws Exception {
    Password[] passwords = {Keys.PASSWORD, new Password("another")};
    // Each attempt stretches a password four times, so the short form tears only the write.
    for (Kind kind : LONG_FORM ? List.of(Kind.CRASH, Kind.FULL) : List.of(Kind.CRASH)) {
      for (int step = LONG_FORM ? 1 : 2, now = 0; ; step++) {
        now = !LONG_FORM || opens(passwords[now]) ? now : 1 - now;
        Faults.arm(kind, step);
        boolean changed = true;
        try {
          keys.vault.changePassword(passwords[now], passwords[1 - now]);
        } catch (VaultException e) {
          assertThat(e.reason()).as(e.getMessage()).isEqualTo(VaultException.Reason.FAILED);
          changed = false;
        }
        boolean struck = Faults.disarm();
        counts.merge("password changes", struck ? 1 : 0, Integer::sum);
        assertThat((!changed && opens(passwords[now])) || opens(passwords[1 - now])).isTrue();
        if (!struck || !LONG_FORM) {
          break;
        }
      }
    }
  }

  private boolean opens(Password password) throws Exception {
    Vault vault = Vault.at(keys.vault.path(), DeviceHome.under(folder.resolve("home")));
    try {
      vault.unlock(password, true, _ -> {}).close();
      return true;
    } catch (VaultException e) {
      assertThat(e.reason()).as(e.getMessage()).isEqualTo(VaultException.Reason.WRONG_SECRET);
      return false;
    }
  }

  private Path prepare(Scenario scenario) throws IOException {
    Path vault = keys.newVault(folder.resolve("rounds/" + round++ + "/vault"));
    if (round > 1) {
      MoreFiles.deleteRecursively(folder.resolve("rounds/" + (round - 2)));
    }
    try (Tree tree = open(vault)) {
      if (scenario.uses.contains("f")) {
        tree.write("f", bytes(2 * BLOCK + 100));
      }
      if (scenario.uses.contains("L")) {
        tree.write(LONG, bytes(500));
      }
      if (scenario.uses.contains("l")) {
        tree.link("l", "somewhere");
      }
      if (scenario.uses.contains("d")) {
        tree.mkdir("d");
        tree.write("d/in", bytes(40));
      }
    }
    return vault;
  }

  private Tree open(Path vault) throws IOException {
    return Tree.open(vault, keys.format, reported::add);
  }

  private static Map<String, byte[]> state(Tree tree) throws IOException {
    Map<String, byte[]> state = new LinkedHashMap<>();
    for (Map.Entry<String, String> item : tree.describe().entrySet()) {
      String path = item.getKey();
      state.put(
          path,
          item.getValue().startsWith("file") ? tree.read(path) : item.getValue().getBytes(UTF_8));
    }
    return state;
  }

  private static IOException attempt(Step step) {
    try {
      step.run();
      return null;
    } catch (IOException e) {
      return e;
    }
  }

  /** Space that was promised and then refused cannot be reported by the write itself. */
  private static boolean isFull(IOException e) {
    return e instanceof PosixException posix
        ? posix.errno() == Errno.ENOSPC
        : e.getMessage().startsWith("a write was lost");
  }

  private void edit(String name, Edit edit) {
    add(name, "f", tree -> change(tree, "f", edit));
  }

  private void add(String name, String uses, Action action) {
    add(name, uses, _ -> {}, action);
  }

  private void add(String name, String uses, Action first, Action then) {
    scenarios.add(new Scenario(name, uses, first, then));
  }

  private static void append(Tree tree, String path) throws IOException {
    change(tree, path, file -> file.write(0, data(BLOCK + 1000)));
  }

  private static void change(Tree tree, String path, Edit edit) throws IOException {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      edit.run(file);
    }
  }

  private static byte[] bytes(int size) {
    return Tree.random(size);
  }

  private static ByteBuffer data(int size) {
    return ByteBuffer.wrap(bytes(size));
  }
}
