package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import coffer.fs.Tree;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Works at random on any computer, and knows which of its writes nobody has seen and replaced. */
final class User {
  private static final String FOLDER = "folder";
  private static final List<String> NAMES = List.of("a", "b", "c", "l".repeat(200));

  final Set<String> live = new TreeSet<>();
  final List<String> log = new ArrayList<>();

  private final Random random;
  private int written;

  User(Random random) {
    this.random = random;
  }

  /** Each file's or link's text. What has not fully arrived is left out. */
  static Map<String, String> read(Tree tree) throws IOException {
    Map<String, String> all = new TreeMap<>();
    read(tree, "", all);
    return all;
  }

  /**
   * Modes, tags and times. A folder's time is left out, since each computer's settling of conflicts
   * moves it. So is that of a copy with no record, which shows as private and as sync has dated it.
   */
  static Map<String, String> attributes(Tree tree) throws IOException {
    Map<String, String> all = new TreeMap<>();
    for (var one : read(tree).entrySet()) {
      String shown = tree.attributes(one.getKey());
      boolean unrecorded =
          shown.startsWith("600 ") && one.getKey().matches(".*\\(conflict \\w+\\)");
      boolean undated = one.getValue().equals(FOLDER) || unrecorded;
      all.put(one.getKey(), undated ? shown.replaceAll(" [^ ]*$", "") : shown);
    }
    return all;
  }

  void act(Tree tree, String who) throws IOException {
    Map<String, String> all = read(tree);
    List<String> folders = new ArrayList<>(List.of(""));
    all.forEach(
        (path, text) -> folders.addAll(text.equals(FOLDER) ? List.of(path + '/') : List.of()));
    String target = pick(folders) + pick(NAMES);
    String any = all.isEmpty() ? target : pick(List.copyOf(all.keySet()));
    int choice = random.nextInt(15);
    log.add("%s %d %s %s".formatted(who, choice, target, any).replaceAll("l{50,}", "L"));
    try {
      if (choice < 3) {
        write(tree, choice == 0 ? target : any, all);
      } else if (choice < 6) {
        saveByRenaming(tree, choice == 3 ? any : target, choice == 5, all);
      } else if (choice < 8) {
        rename(tree, any, target, all);
      } else if (choice < 10 && all.containsKey(any)) {
        all.forEach((path, text) -> live.remove((path + '/').startsWith(any + '/') ? text : ""));
        tree.removeAll(any);
      } else if (choice < 12 && !all.containsKey(target)) {
        tree.mkdir(target);
      } else if (choice >= 12 && all.containsKey(any)) {
        linkOrDescribe(tree, any, choice == 12 ? target : null);
      }
    } catch (DamageException | PosixException | NoSuchFileException e) {
      log.add("  refused: " + e.getMessage()); // As while a folder is half here.
    }
  }

  private void write(Tree tree, String path, Map<String, String> all) throws IOException {
    String text = next();
    if (!all.containsKey(path)) {
      tree.write(path, text.getBytes(UTF_8));
    } else if (tree.find(path).attributes().isRegular()) {
      try (FileHandle file = tree.find(path).node().open(true, random.nextBoolean())) {
        file.write(0, ByteBuffer.wrap(text.getBytes(UTF_8)));
      }
      live.remove(all.get(path));
    } else {
      return;
    }
    live.add(text);
  }

  private void saveByRenaming(Tree tree, String path, boolean asLink, Map<String, String> all)
      throws IOException {
    if (FOLDER.equals(all.get(path))) {
      return;
    }
    String text = next();
    String draft = "draft " + text;
    if (asLink) {
      tree.link(draft, text);
    } else {
      tree.write(draft, text.getBytes(UTF_8));
    }
    live.add(text);
    rename(tree, draft, path, all);
  }

  private void rename(Tree tree, String from, String to, Map<String, String> all)
      throws IOException {
    if (!(to + '/').startsWith(from + '/')) {
      tree.rename(from, to);
      live.remove(all.getOrDefault(to, ""));
    }
  }

  private void linkOrDescribe(Tree tree, String path, String newName) throws IOException {
    Stat stat = tree.find(path).attributes();
    if (newName != null) {
      tree.hardLink(path, newName);
    } else if (stat.isRegular() || stat.isDirectory()) {
      tree.chmod(path, 0700 | random.nextInt(0100));
      tree.touch(path, random.nextInt(9), random.nextInt(9));
      if (tree.fs().keepsAttributes()) {
        tree.tag(path, next());
      }
    }
  }

  /** All have one size, so that a stamp seldom tells them apart. */
  private String next() {
    String text = "text %05d".formatted(++written);
    log.add("  " + text);
    return text;
  }

  private <T> T pick(List<T> all) {
    return all.get(random.nextInt(all.size()));
  }

  private static void read(Tree tree, String folder, Map<String, String> all) throws IOException {
    for (String name : tree.list(folder)) {
      String path = folder.isEmpty() ? name : folder + '/' + name;
      try {
        var found = tree.find(path);
        if (found.attributes().isDirectory()) {
          read(tree, path, all);
          all.put(path, FOLDER);
        } else {
          byte[] bytes = found.attributes().isRegular() ? tree.read(path) : found.node().readLink();
          all.put(path, new String(bytes, UTF_8));
        }
      } catch (DamageException | NoSuchFileException _) {
        // At the end a check finds it, if it is still so.
      }
    }
  }
}
