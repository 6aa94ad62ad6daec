package coffer.app.conflicts;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.app.core.Folders;
import coffer.app.core.Notices;
import coffer.app.core.Services;
import coffer.app.core.Worker;
import coffer.app.settings.Settings;
import coffer.app.settings.SettingsStore;
import coffer.app.settings.VaultSettings;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.Conflict;
import coffer.mount.MountStatus;
import coffer.vault.DeviceHome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Keeping one version, with a plain folder for the mount. Work runs when the test says so. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConflictModelTest {
  private final List<Runnable> work = new ArrayList<>();
  @TempDir Path mount;
  private ConflictModel model;
  private Path copy;

  @BeforeEach
  void begin(@TempDir Path home) throws Exception {
    Worker worker = new Worker(work::add, _ -> {});
    Services services =
        new Services(
            DeviceHome.under(home),
            Folders.of(Map.of("HOME", home.toString())),
            null,
            worker,
            new Notices((_, _) -> {}, worker),
            null,
            null);
    Settings settings = new Settings(Settings.Theme.SYSTEM, List.of(VaultSettings.of(home, mount)));
    VaultModel vault =
        new VaultList(services, new SettingsStore(settings, null, null, null)).all.getFirst();
    vault.state.set(
        new VaultState.Unlocked(
            new MountStatus(
                home.toString(), mount.toString(), 1, false, 0, 0, List.of(), List.of())));
    model = new ConflictModel(vault, new Conflict(side("/copy"), side("/original")), services);
    copy = Files.writeString(mount.resolve("copy"), "theirs");
  }

  @Test
  void cancellingKeepsBoth() throws Exception {
    Files.writeString(mount.resolve("original"), "mine");
    Runnable keeping = keepTheOriginal();
    model.close();
    keeping.run();

    assertThat(copy).exists();
  }

  @Test
  void aSaveWhileTheOtherIsBeingReadKeepsBoth() throws Exception {
    Path original = mount.resolve("original");
    assertThat(new ProcessBuilder("mkfifo", original.toString()).start().waitFor()).isZero();
    Thread keeping = Thread.ofPlatform().daemon().start(keepTheOriginal());
    try (var _ = Files.newOutputStream(original)) { // It opens once the reading has begun.
      Files.writeString(copy, "saved again");
    }
    keeping.join();

    assertThat(copy).hasContent("saved again");
  }

  private Runnable keepTheOriginal() {
    model.askHistory(side("/copy"), _ -> {});
    work.getLast().run();
    model.keep(ConflictModel.Keep.ORIGINAL, () -> {});
    return work.getLast();
  }

  private static Conflict.Side side(String path) {
    return new Conflict.Side(path, null, null);
  }
}
