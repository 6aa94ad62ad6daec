package coffer.app;

import coffer.app.core.Folders;
import coffer.app.core.Notices;
import coffer.app.core.PasswordStore;
import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Worker;
import coffer.app.create.CreateModel;
import coffer.app.key.KeyCopy;
import coffer.app.password.NewPassword;
import coffer.app.settings.Autostart;
import coffer.app.settings.Settings;
import coffer.app.settings.SettingsFile;
import coffer.app.settings.SettingsStore;
import coffer.app.unlock.UnlockModel;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The app's services with no window, on real vaults. The test's own thread plays the UI thread. */
abstract class Windowless {
  @RegisterExtension final Desktop desktop = new Desktop();

  private final Queue<Runnable> ui = new ConcurrentLinkedQueue<>();
  final Map<Path, String> keyring = new ConcurrentHashMap<>();
  final List<String> announced = new CopyOnWriteArrayList<>();
  final List<Path> created = new ArrayList<>();
  final CountDownLatch keyringOpen = new CountDownLatch(1);
  private final String libraries = System.getProperty("java.library.path");
  Services services;
  VaultList vaults;

  /** Like a locked keyring, it answers only once it has been opened. */
  private final class SlowKeyring implements PasswordStore {
    @Override
    public boolean isAvailable() {
      return true;
    }

    @Override
    public Optional<Password> find(Path vault) throws VaultException {
      try {
        keyringOpen.await();
      } catch (InterruptedException _) {
        throw new VaultException("interrupted");
      }
      return Optional.ofNullable(keyring.get(vault)).map(Password::new);
    }

    @Override
    public void save(Path vault, Password password) {
      keyring.put(vault, password.chars().toString());
    }

    @Override
    public void forget(Path vault) {
      keyring.remove(vault);
    }
  }

  @BeforeEach
  void wire() throws Exception {
    desktop.sh("mkdir ~/Dropbox");
    new Password("").close(); // Loads the native library from where Maven says.
    System.setProperty(
        "java.library.path", Desktop.CHECKOUT.resolve("packaging/target/coffer/lib").toString());
    Folders folders = Folders.of(desktop.environment);
    DeviceHome home = DeviceHome.under(desktop.path("device"));
    Worker worker = new Worker(Thread::startVirtualThread, ui::add);
    Notices notices = new Notices((title, _) -> announced.add(title), worker);
    services =
        new Services(home, folders, new Mounts(home), worker, notices, new SlowKeyring(), null);
    vaults =
        new VaultList(
            services,
            new SettingsStore(
                Settings.EMPTY,
                new SettingsFile(folders.settings()),
                new Autostart(folders, "coffer"),
                notices::show));
  }

  @AfterEach
  void restore() {
    System.setProperty("java.library.path", libraries);
  }

  Path unlock(VaultModel vault) throws Exception {
    UnlockModel model = new UnlockModel(vault, services);
    model.password.set(Desktop.PASSWORD);
    model.submit(() -> {});
    settled(vault);
    return Path.of(vault.status().orElseThrow().mountPoint());
  }

  CreateModel submitted(Mode mode) throws Exception {
    CreateModel model = new CreateModel(services, created::add);
    model.name.set("Papers");
    model.place.set(desktop.path("home/Dropbox"));
    model.mode.set(mode);
    model.step.set(CreateModel.Step.PASSWORD);
    model.password.first.set(Desktop.PASSWORD);
    model.password.second.set(Desktop.PASSWORD);
    model.next();
    until(() -> !model.progress.busy.get());
    return model;
  }

  VaultModel added() throws Exception {
    Path folder = desktop.path("home/Dropbox/Papers");
    CryptomatorVault.create(folder, services.home(), new Password(Desktop.PASSWORD), _ -> {});
    return listed(folder);
  }

  VaultModel listed(Path folder) throws Exception {
    List<VaultModel> added = new ArrayList<>();
    vaults.add(folder, vault -> vault.whenSettled(() -> added.add(vault)));
    until(() -> !added.isEmpty());
    return added.getFirst();
  }

  static void choose(NewPassword password, String text) {
    password.first.set(text);
    password.second.set(text);
  }

  static void answer(KeyCopy key) {
    key.questions.forEach(asked -> asked.answer().set(key.words.get(asked.number() - 1)));
  }

  VaultState settled(VaultModel vault) throws Exception {
    until(() -> !vault.state.get().isChanging());
    return vault.state.get();
  }

  String outcome(Progress progress) throws Exception {
    until(() -> !progress.busy.get());
    return progress.error.get();
  }

  void until(Callable<Boolean> condition) throws Exception {
    Desktop.await(
        "the view model",
        () -> {
          for (Runnable task = ui.poll(); task != null; task = ui.poll()) {
            task.run();
          }
          return condition.call();
        });
  }
}
