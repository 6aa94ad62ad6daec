package coffer.app.window;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.desktop.Tray;
import coffer.app.unlock.LoginUnlock;
import coffer.app.vaults.Standing;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import javafx.application.Platform;

/** Keeps the tray's menu in step with the vaults. */
public final class TrayEntries {
  private TrayEntries() {}

  public static void follow(VaultList vaults, MainWindow window, Services services, Tray tray) {
    Runnable update =
        () -> {
          tray.setMenu(entries(vaults, window, services));
          tray.setStatus(
              vaults.all.stream().map(TrayEntries::line).collect(Collectors.joining("\n")),
              vaults.all.stream()
                  .anyMatch(vault -> vault.safety.standing.get().tone() == Standing.Tone.TROUBLE));
        };
    vaults.all.subscribe(update);
    update.run();
  }

  private static List<Tray.Entry> entries(VaultList vaults, MainWindow window, Services services) {
    List<Tray.Entry> entries = new ArrayList<>();
    entries.add(entry(Strings.get("tray.show"), window::show));
    for (VaultModel vault : vaults.all) {
      entries.add(Tray.Entry.SEPARATOR);
      entries.add(entry(line(vault), () -> window.show(vault)));
      if (vault.status().isPresent()) {
        entries.add(entry(Strings.get("tray.reveal", vault.name()), vault::reveal));
        entries.add(
            entry(Strings.get("tray.lock", vault.name()), () -> window.lock(List.of(vault))));
      } else if (vault.state.get().canUnlock()) {
        entries.add(
            entry(
                Strings.get("tray.unlock", vault.name()),
                () -> LoginUnlock.unlockOrAsk(vault, services, window::show)));
      }
    }
    entries.add(Tray.Entry.SEPARATOR);
    if (vaults.unlocked().size() > 1) {
      entries.add(entry(Strings.get("lockAll"), () -> window.lock(vaults.unlocked())));
    }
    entries.add(entry(Strings.get("quit"), window::quit));
    return entries;
  }

  private static Tray.Entry entry(String label, Runnable action) {
    return new Tray.Entry(label, () -> Platform.runLater(action));
  }

  private static String line(VaultModel vault) {
    return Strings.get("tray.line", vault.name(), vault.safety.standing.get().line());
  }
}
