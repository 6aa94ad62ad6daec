package coffer.core.shared;

import coffer.fs.SharedHistory.Setting;
import coffer.journal.Statement;
import java.util.ArrayList;
import java.util.List;

/** Compares the vault's settings part by part, since each part is agreed to by itself. */
final class Settings {
  private Settings() {}

  static Setting of(Statement.Setting told) {
    return new Setting(told.shared(), told.days(), told.bytes(), told.auditDays());
  }

  /** A user who changes some parts has not agreed to what another device made of the rest. */
  static Setting agreed(Setting accepted, Setting before, Setting after) {
    return new Setting(
        after.on() != before.on() ? after.on() : accepted.on(),
        after.days() != before.days() ? after.days() : accepted.days(),
        after.bytes() != before.bytes() ? after.bytes() : accepted.bytes(),
        after.auditDays() != before.auditDays() ? after.auditDays() : accepted.auditDays());
  }

  /** In words, each part in which the second keeps less. */
  static List<String> cuts(Setting from, Setting to) {
    List<String> cuts = new ArrayList<>();
    if (from.on() && !to.on()) {
      cuts.add("shared history off");
    }
    if (to.days() < from.days()) {
      cuts.add("shared versions for " + days(to.days()));
    }
    if (to.bytes() < from.bytes()) {
      cuts.add("shared versions up to %,d bytes".formatted(to.bytes()));
    }
    if (to.auditDays() < from.auditDays()) {
      cuts.add("signed changes for " + days(to.auditDays()));
    }
    return cuts;
  }

  private static String days(int days) {
    return days == 1 ? "1 day" : days + " days";
  }
}
