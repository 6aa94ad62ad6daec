package coffer.convert;

import coffer.fs.CryptoFileSystem;
import com.google.common.base.Utf8;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What one folder's entries are called in the new vault. Old clients and other systems leave names
 * that Coffer reads but does not make: two spellings of one name, and very long ones.
 */
final class NewNames {
  private static final int MAX_EXTENSION = 16;

  private final Map<String, String> chosen = new HashMap<>();
  // Composed, since all spellings of a name are one entry.
  private final Set<String> taken = new HashSet<>();

  /** The same names in the same order get the same answers, so a resumed run agrees. */
  NewNames(List<String> names) {
    names.stream().filter(name -> name.equals(composed(name))).forEach(this::keep);
    names.forEach(this::keep);
    names.forEach(name -> chosen.computeIfAbsent(name, this::another));
  }

  static String composed(String name) {
    return Normalizer.normalize(name, Normalizer.Form.NFC);
  }

  String of(String name) {
    return chosen.getOrDefault(name, name);
  }

  boolean isTaken(String name) {
    return taken.contains(composed(name));
  }

  /** Takes the first free name such as {@code report (2).pdf}. */
  String another(String name) {
    String whole = composed(name);
    int dot = whole.lastIndexOf('.');
    int split = dot > 0 && whole.length() - dot <= MAX_EXTENSION ? dot : whole.length();
    for (int number = 2; ; number++) {
      String stem = whole.substring(0, split);
      String end = " (" + number + ")" + whole.substring(split);
      while (!fits(stem + end)) {
        stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
      }
      if (taken.add(composed(stem + end))) {
        return stem + end;
      }
    }
  }

  private void keep(String name) {
    String spelling = fits(name) ? name : composed(name);
    if (fits(spelling) && taken.add(composed(name))) {
      chosen.put(name, spelling);
    }
  }

  private static boolean fits(String name) {
    return Utf8.encodedLength(name) <= CryptoFileSystem.MAX_NAME_BYTES;
  }
}
