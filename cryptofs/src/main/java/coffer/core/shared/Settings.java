package coffer.core.shared;

import coffer.fs.SharedHistory.Setting;
import coffer.journal.Statement;
import coffer.sgx.internal.Messages;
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
      cuts.add(Messages.get("cut.off"));
    }
    if (to.days() < from.days()) {
      cuts.add(Messages.get("cut.days", to.days()));
    }
    if (to.bytes() < from.bytes()) {
      cuts.add(Messages.get("cut.bytes", to.bytes()));
    }
    if (to.auditDays() < from.auditDays()) {
      cuts.add(Messages.get("cut.auditDays", to.auditDays()));
    }
    return cuts;
  }
}
