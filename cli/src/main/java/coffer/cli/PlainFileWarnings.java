package coffer.cli;

import coffer.fs.Health;
import coffer.mount.MountStatus.Warning;
import coffer.mount.Text;
import coffer.vault.Vault;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** How the commands tell of files that were saved into a vault's stored folder. */
final class PlainFileWarnings {
  private static final int NAMED = 20;

  private PlainFileWarnings() {}

  /** For {@code status}. They never pass through the vault process, which logs its warnings. */
  static List<Warning> after(List<Warning> others, Optional<Vault> vault) {
    List<Warning> all = new ArrayList<>(others);
    List<Health.Item> found = vault.map(known -> known.plainFiles(false)).orElse(List.of());
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    for (Health.Item item : found.subList(0, Math.min(found.size(), NAMED))) {
      all.add(new Warning(now, item.storedPath(), item.problem(), false));
    }
    if (found.size() > NAMED) {
      all.add(new Warning(now, "", summary(found.size()) + "; `coffer check` lists all", false));
    }
    return all;
  }

  /** Names none, since what a command says on standard error often ends up in a log. */
  static String summary(long count) {
    return Text.count(count, "item")
        + " in the vault's stored folder "
        + (count == 1 ? "is" : "are")
        + " not encrypted";
  }
}
