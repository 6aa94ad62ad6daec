package coffer.core.history;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History.Refusal;
import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import java.util.ArrayList;
import java.util.List;

/** Paths from the top of the vault, as lists of names. */
public final class PathNames {
  private PathNames() {}

  /** For the walks that recurse. */
  static void requireShallow(List<String> path) throws Refusal {
    if (path.size() > CryptoFileSystem.MAX_DEPTH + 1) {
      throw new Refusal(Messages.get("path.tooDeep", path.getFirst(), CryptoFileSystem.MAX_DEPTH));
    }
  }

  static List<String> resolve(List<String> path, String name) {
    return ImmutableList.<String>builder().addAll(path).add(name).build();
  }

  public static String spell(List<String> path) {
    return "/" + String.join("/", path);
  }

  public static List<String> split(String path) throws Refusal {
    List<String> names = new ArrayList<>(Splitter.on('/').omitEmptyStrings().splitToList(path));
    names.removeIf("."::equals);
    if (names.contains("..")) {
      throw new Refusal(Messages.get("path.outside", path));
    }
    return names;
  }
}
