package coffer.convert;

import static coffer.core.store.Names.fits;
import static coffer.internal.PlainNames.composed;

import coffer.core.store.Names;
import coffer.sgx.NameBytes;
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

  String of(String name) {
    return chosen.getOrDefault(name, name);
  }

  boolean isTaken(String name) {
    return taken.contains(composed(name));
  }

  /** Takes the first free name such as {@code report (2).pdf}. */
  String another(String name) {
    String whole = composed(canHold(name) ? name : asText(name));
    for (int number = 2; ; number++) {
      String marked = Names.marked(whole, String.valueOf(number));
      if (taken.add(composed(marked))) {
        return marked;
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
}
