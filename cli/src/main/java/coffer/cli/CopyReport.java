package coffer.cli;

import coffer.convert.Outcome;
import coffer.mount.Text;
import java.nio.file.Path;

/** What {@code convert} and {@code import} say of a copy that ran to its end. */
final class CopyReport {
  private CopyReport() {}

  /** {@code called} is how the notes speak of the vault. */
  static void print(Outcome outcome, Path vault, String called) {
    outcome.notes().forEach(note -> Coffer.say(note.path() + ": " + describe(note, called)));
    long before = outcome.files() - outcome.written();
    Coffer.say(
        "Copied and verified %s (%s) in %s%s."
            .formatted(
                Text.count(outcome.files(), "file"),
                Text.size(outcome.bytes()),
                vault,
                before > 0 ? "; " + before + " had been copied before" : ""));
  }

  private static String describe(Outcome.Note note, String vault) {
    return switch (note.kind()) {
      case DAMAGED, UNREADABLE -> "not copied: " + note.detail();
      case DISPUTED -> note.detail();
      case RENAMED -> "copied as \"" + note.detail() + "\": its name is taken, or too long";
      case RESPELLED ->
          "copied as \"" + note.detail() + "\": a Cryptomator vault's names are UTF-8";
      case KEPT_BOTH -> "what " + vault + " had under this name is now \"" + note.detail() + "\"";
      case ONLY_IN_NEW -> "is only in " + vault + ", and was left there";
      case ATTRIBUTES_LOST -> vault + "'s disk cannot keep its mode or time, nor others'";
      case EXTENDED_LOST -> "copied without " + note.detail();
      case LINK_LOST -> "copied as a file of its own: it could not be linked to " + note.detail();
      case ALREADY_THERE -> "was in " + vault + " already, and keeps its mode, time and attributes";
    };
  }
}
