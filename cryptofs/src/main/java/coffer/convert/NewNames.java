package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.sgx.NameBytes;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What one folder's entries are called in the new vault. Old clients and other systems leave names
 * that Coffer reads but does not make: two spellings of one name, and very long ones. And a
 * Cryptomator vault holds no name that is not UTF-8.
 */
final class NewNames {
  private static final int MAX_EXTENSION = 16;

  private final Map<String, String> chosen = new HashMap<>();
  // Composed, since all spellings of a name are one entry.
  private final Set<String> taken = new HashSet<>();

  private final boolean onlyText;

  /** The same names in the same order get the same answers, so a resumed run agrees. */
  NewNames(List<String> names, boolean onlyText) {
    this.onlyText = onlyText;
    names.stream().filter(name -> name.equals(composed(name))).forEach(this::keep);
    names.forEach(this::keep);
    names.stream()
        .filter(name -> !canHold(name))
        .forEach(name -> keep(name, composed(asText(name))));
    names.forEach(name -> chosen.computeIfAbsent(name, this::another));
  }

  static String composed(String name) {
    return NameBytes.isText(name) ? Normalizer.normalize(name, Normalizer.Form.NFC) : name;
  }

  String of(String name) {
    return chosen.getOrDefault(name, name);
  }

  boolean isTaken(String name) {
    return taken.contains(composed(name));
  }

  /** Takes the first free name such as {@code report (2).pdf}. */
  String another(String name) {
    String whole = composed(canHold(name) ? name : asText(name));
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
    if (canHold(name)) {
      keep(name, fits(name) ? name : composed(name));
    }
  }

  private void keep(String name, String spelling) {
    if (fits(spelling) && taken.add(composed(spelling))) {
      chosen.put(name, spelling);
    }
  }

  boolean canHold(String name) {
    return !onlyText || NameBytes.isText(name);
  }

  /** For example {@code caf%E9}, which keeps the bytes and guesses at no encoding. */
  private static String asText(String name) {
    return NameBytes.spell(name, "%%%02X"::formatted);
  }

  private static boolean fits(String name) {
    return NameBytes.encode(name).length <= CryptoFileSystem.MAX_NAME_BYTES;
  }
}
