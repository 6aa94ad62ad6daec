package coffer.app.settings;

import coffer.vault.VaultException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** The current settings. Changed on the UI thread, and written in order on another. */
public final class SettingsStore {
  private final SettingsFile file;
  private final Autostart autostart;
  private final Consumer<String> problems;
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  private Settings settings;

  public SettingsStore(
      Settings settings, SettingsFile file, Autostart autostart, Consumer<String> problems) {
    this.settings = settings;
    this.file = file;
    this.autostart = autostart;
    this.problems = problems;
  }

  public Settings get() {
    return settings;
  }

  public void set(Settings next) {
    if (next.equals(settings) || writer.isShutdown()) {
      return;
    }
    settings = next;
    writer.execute(
        () -> {
          try {
            file.save(next);
            autostart.set(next.vaults().stream().anyMatch(VaultSettings::unlockAtLogin));
          } catch (VaultException e) {
            problems.accept(e.getMessage());
          }
        });
  }

  public void finishWriting() {
    writer.close();
  }
}
