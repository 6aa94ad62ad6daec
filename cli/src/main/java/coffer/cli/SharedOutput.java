package coffer.cli;

import coffer.fs.SharedHistory.Setting;
import coffer.fs.SharedHistory.State;
import coffer.mount.Histories;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;

/** The shared history's state as JSON, which programs depend on: add to it, and change nothing. */
record SharedOutput(boolean on, int maxDays, long maxBytes, long usedBytes, int auditDays) {
  static SharedOutput of(State state) {
    Setting setting = state.setting();
    return new SharedOutput(
        setting.on(), setting.days(), setting.bytes(), state.usedBytes(), setting.auditDays());
  }

  static void sayNotices(DeviceHome home, Path vault) throws VaultException {
    Histories.shared(home, vault).ifPresent(SharedOutput::sayNotices);
  }

  static void sayNotices(State state) {
    state.notices().forEach(notice -> Coffer.say("Warning: " + notice.problem() + "."));
  }

  String describe() {
    return on || usedBytes > 0
        ? "%s; %s of %s, for %s"
            .formatted(
                on ? "shared" : "not shared",
                Text.size(usedBytes),
                Text.size(maxBytes),
                Text.count(maxDays, "day"))
        : "not shared";
  }
}
