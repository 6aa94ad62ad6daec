package coffer.core.nodes;

import coffer.core.store.Entry;
import coffer.core.store.RecentCache;
import coffer.fs.DamageException;
import coffer.fs.DamageException.Category;
import coffer.fs.Kind;
import coffer.fs.Namespace;
import coffer.internal.PlainNames;
import coffer.sgx.internal.Messages;
import java.util.function.Consumer;

/**
 * Warns when a file is replaced under the other spelling of its name. Both are one file here, and
 * two in the folder that a program may be copying from.
 */
final class SpellingWarnings {
  private static final int REMEMBERED = 10_000;

  private final boolean composesNames;
  private final Consumer<DamageException> report;

  // By directory and composed name: how it was spelled when it was last written, and last asked
  // for.
  private final RecentCache<String, String> written = new RecentCache<>(REMEMBERED);
  private final RecentCache<String, String> asked = new RecentCache<>(REMEMBERED);

  private volatile String clearedAway = "";

  SpellingWarnings(boolean composesNames, Consumer<DamageException> report) {
    this.composesNames = composesNames;
    this.report = report;
  }

  void found(Entry entry, String name) {
    if (Namespace.hasOtherSpellings(name)) {
      asked.put(key(entry), name);
    }
  }

  void made(Entry entry, String name) {
    if (Namespace.hasOtherSpellings(name)) {
      written.put(key(entry), name);
      asked.put(key(entry), name);
    }
  }

  /** A file is being emptied, by the name that it was last found under. */
  void emptied(Entry entry) {
    if (Namespace.hasOtherSpellings(entry.name().plain())
        && asked.get(key(entry)) instanceof String name) {
      replaced(entry, name);
    }
  }

  void replaced(Entry entry, String name) {
    if (isRespelled(entry, name)) {
      warn(entry);
    }
    made(entry, name);
  }

  /** That is no loss yet, but tar removes what is in the way of the file that it creates next. */
  void removed(Entry entry, String name) {
    clearedAway = isRespelled(entry, name) ? entry.directory().id() + '/' + name : "";
  }

  void created(Entry entry, String name) {
    if (!clearedAway.isEmpty() && clearedAway.equals(entry.directory().id() + '/' + name)) {
      clearedAway = "";
      warn(entry);
    }
    made(entry, name);
  }

  private boolean isRespelled(Entry entry, String name) {
    if (entry.kind() == Kind.DIRECTORY || entry.isMarked() || !Namespace.hasOtherSpellings(name)) {
      return false;
    }
    String before = written.get(key(entry));
    // A vault that composes names does not store how one was spelled.
    return before != null
        ? !before.equals(name)
        : !composesNames && !entry.name().plain().equals(name);
  }

  private void warn(Entry entry) {
    report.accept(
        new DamageException(
            Category.NOTICE, entry.payload().path(), Messages.get("name.otherSpelling")));
  }

  private static String key(Entry entry) {
    return entry.directory().id() + '/' + PlainNames.composed(entry.name().plain());
  }
}
