package coffer.app.vaults;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.settings.Settings;
import coffer.app.settings.SettingsStore;
import coffer.app.settings.VaultSettings;
import coffer.mount.MountStatus;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.beans.Observable;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The user's vaults, and any others that are unlocked. Used on the UI thread only. */
public final class VaultList {
  private static final int FOLDER_SECONDS = 5;

  /** Reports a change of any vault's state, kind or settings too. */
  public final ObservableList<VaultModel> all =
      FXCollections.observableArrayList(
          vault ->
              new Observable[] {
                vault.stateLabel, vault.safety.standing, vault.kind, vault.settings
              });

  public final BooleanProperty sortedByName = new SimpleBooleanProperty();

  private final Services services;
  private final SettingsStore store;
  private boolean discovering;
  private long refreshes;

  public VaultList(Services services, SettingsStore store) {
    this.services = services;
    this.store = store;
    store.get().vaults().forEach(settings -> adopt(settings, true));
    sortedByName.set(store.get().sortedByName());
    sortedByName.subscribe((_, _) -> save());
  }

  public void startWatching() {
    refresh();
    Thread.ofVirtual()
        .start(
            () -> {
              while (true) {
                Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
                services.worker().onUi(this::refresh);
              }
            });
  }

  public List<VaultModel> unlocked() {
    return all.stream().filter(vault -> vault.status().isPresent()).toList();
  }

  /** Adds the vault at or around this path: people pick its key file, or its only subfolder. */
  public void add(Path chosen, Consumer<VaultModel> added) {
    List<VaultSettings> others = all.stream().map(vault -> vault.settings.get()).toList();
    services
        .worker()
        .fetch(
            () -> {
              Path path = vaultAt(chosen);
              return VaultSettings.of(path, MountPoints.propose(path, others, services.folders()));
            },
            settings -> {
              VaultModel vault = find(settings.path()).orElseGet(() -> adopt(settings, false));
              vault.listed.set(true);
              vault.refresh();
              added.accept(vault);
            },
            failure -> services.notices().showBriefly(null, failure.getMessage()));
  }

  /** Takes a vault off the list, and its password out of the keyring. Its files stay. */
  public void remove(VaultModel vault) {
    all.remove(vault);
    save();
    if (vault.settings.get().passwordSaved()) {
      vault.forgetPassword(() -> {});
    }
  }

  /** Gives the options and the name of a vault that has moved to the one in its new place. */
  public void relocate(VaultModel moved, Path chosen, Consumer<VaultModel> found) {
    VaultSettings old = moved.settings.get();
    List<Path> listed = store.get().vaults().stream().map(VaultSettings::path).toList();
    add(
        chosen,
        vault -> {
          if (!listed.contains(vault.path())) {
            remove(moved);
            vault.settings.set(old.movedTo(vault.path()));
          } else if (!vault.equals(moved)) {
            services
                .notices()
                .showBriefly(vault.path(), Strings.get("open.listed", vault.name(), moved.name()));
          }
          found.accept(vault);
        });
  }

  private void refresh() {
    all.removeIf(vault -> !vault.listed.get() && isOver(vault.state.get()));
    // Looking at a locked vault reads its folder, which may be on a slow or metered drive.
    boolean folders = refreshes++ % FOLDER_SECONDS == 0;
    (folders ? List.copyOf(all) : unlocked()).forEach(VaultModel::refresh);
    if (!discovering) {
      discovering = true;
      services.worker().fetch(services.mounts()::list, this::discover, _ -> discovering = false);
    }
  }

  private static boolean isOver(VaultState state) {
    return state instanceof VaultState.Locked
        || state instanceof VaultState.NotEnrolled
        || state instanceof VaultState.Revoked
        || state instanceof VaultState.Waiting
        || state instanceof VaultState.Unavailable;
  }

  private void discover(List<MountStatus> unlocked) {
    discovering = false;
    for (MountStatus status : unlocked) {
      Path path = Path.of(status.vault());
      VaultModel vault =
          find(path)
              .orElseGet(() -> adopt(VaultSettings.of(path, Path.of(status.mountPoint())), false));
      if (vault.status().isEmpty()) {
        vault.refresh();
      }
    }
  }

  private static Path vaultAt(Path chosen) throws VaultException {
    Path path = SafeFiles.canonical(chosen);
    for (Path folder = path; folder != null; folder = folder.getParent()) {
      if (Vault.exists(folder)) {
        return folder;
      }
    }
    throw new VaultException(Strings.get("open.notVault", path));
  }

  private Optional<VaultModel> find(Path path) {
    return all.stream().filter(vault -> vault.path().equals(path)).findFirst();
  }

  private VaultModel adopt(VaultSettings settings, boolean listed) {
    VaultModel vault = new VaultModel(settings, listed, services);
    vault.listed.addListener((_, _, _) -> save());
    vault.settings.addListener(
        (_, before, after) -> {
          if (!after.equals(before)) {
            vault.listed.set(true); // Whoever sets an option means to keep it.
            save();
          }
        });
    all.add(vault);
    return vault;
  }

  private void save() {
    store.set(
        new Settings(
            store.get().theme(),
            all.stream().filter(v -> v.listed.get()).map(v -> v.settings.get()).toList(),
            sortedByName.get()));
  }
}
