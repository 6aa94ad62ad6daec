package coffer.app.vaults;

import coffer.app.core.Folders;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.app.settings.VaultSettings;
import coffer.mount.MountStatus;
import coffer.mount.PlainPaths;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;

/** One vault of the list, kept in step with its process. Used on the UI thread only. */
public final class VaultModel {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  public final ObjectProperty<VaultSettings> settings;
  public final ObjectProperty<VaultState> state =
      new SimpleObjectProperty<>(new VaultState.Unknown());

  /** Changes with the state, but not with an unlocked vault's counters. */
  public final StringProperty stateLabel = new SimpleStringProperty();

  public final ObjectProperty<VaultKind> kind = new SimpleObjectProperty<>(VaultKind.UNKNOWN);

  /** False for a vault that shows only because something else has unlocked it. */
  public final BooleanProperty listed = new SimpleBooleanProperty();

  /** Why the last unlock failed, wherever it was asked for. */
  public final StringProperty unlockError = new SimpleStringProperty("");

  public final Traffic traffic = new Traffic();
  public final SafetyMonitor safety;

  private final Services services;
  private final VaultNotifier notifier;
  private final List<Runnable> waiting = new ArrayList<>();
  // Counts the changes that the app has made, so that a look from before one is dropped.
  private int changes;
  private boolean looking;
  private long lookBegan;

  VaultModel(VaultSettings settings, boolean listed, Services services) {
    this.settings = new SimpleObjectProperty<>(settings);
    this.listed.set(listed);
    this.services = services;
    notifier = new VaultNotifier(services.notices());
    state.subscribe(now -> stateLabel.set(now.label()));
    // A property that nobody has read since its last change reports no further one.
    stateLabel.subscribe((_, _) -> {});
    kind.subscribe((_, _) -> {});
    safety = new SafetyMonitor(this, services);
    safety.standing.subscribe((_, _) -> {});
    state.subscribe(_ -> safety.follow()); // Before any page hears of it.
  }

  public Path path() {
    return settings.get().path();
  }

  public String name() {
    return settings.get().name().isEmpty() ? Folders.nameOf(path()) : settings.get().name();
  }

  public Optional<MountStatus> status() {
    return state.get() instanceof VaultState.Unlocked(var status)
        ? Optional.of(status)
        : Optional.empty();
  }

  /** Whether there is a mount to take away, be it a dead one. */
  public boolean isMounted() {
    return status().isPresent()
        || state.get() instanceof VaultState.Crashed
        || state.get() instanceof VaultState.Paused;
  }

  /** False also while it is being locked, since that may yet be refused. */
  public ObservableValue<Boolean> locked() {
    return state.map(
        now ->
            switch (now) {
              case VaultState.Unlocked _, VaultState.Locking _, VaultState.Paused _ -> false;
              default -> true;
            });
  }

  public void reveal() {
    status().ifPresent(status -> open(Path.of(status.mountPoint())));
  }

  /** Where a path from the top of the vault shows. Fails if it is locked. */
  public Path shown(String path) throws VaultException {
    MountStatus status =
        status().orElseThrow(() -> new VaultException(Strings.get("access.locked")));
    return PlainPaths.parse(status.mountPoint() + path);
  }

  public boolean isWritable() {
    return status().filter(status -> !status.readOnly()).isPresent();
  }

  public void setPasswordSaved(boolean saved) {
    settings.set(settings.get().withPasswordSaved(saved));
  }

  /** Takes its password out of the keyring, or else says that it may still be there. */
  public void forgetPassword(Runnable done) {
    Path path = path();
    services
        .worker()
        .run(
            () -> services.passwords().forget(path),
            done,
            failure ->
                services
                    .notices()
                    .show(Strings.get("keyring.notForgotten", name(), failure.getMessage())));
  }

  /** Shows {@code during} while the step runs, and then whatever is true. */
  public void change(
      VaultState during, Worker.Step step, Runnable done, Consumer<VaultException> failed) {
    changes++;
    services.notices().clear(path());
    state.set(during);
    services.worker().run(step, () -> settle(done), e -> settle(() -> failed.accept(e)));
  }

  /** Runs the action now, or once the state is known and no change is under way. */
  public void whenSettled(Runnable action) {
    if (state.get().isChanging() || state.get() instanceof VaultState.Unknown) {
      waiting.add(action);
    } else {
      action.run();
    }
  }

  /** Looks again, unless a look or a change is under way. */
  public void refresh() {
    if (looking && System.nanoTime() - lookBegan > PATIENCE.toNanos()) {
      safety.answers(false);
    }
    if (looking || state.get().isChanging()) {
      return;
    }
    looking = true;
    lookBegan = System.nanoTime();
    int before = changes;
    look(
        kind.get(),
        seen -> {
          looking = false;
          if (changes == before && isOnlySlow(seen.state())) {
            safety.answers(false);
          } else if (changes == before) {
            notifier.changed(name(), state.get(), seen.state());
            apply(seen);
          }
        });
  }

  /** Reads the folder again after a change to its keys, which is not done while it is unlocked. */
  public void reconsider() {
    safety.lookAgain();
    int after = ++changes;
    look(
        VaultKind.UNKNOWN,
        seen -> {
          if (changes == after && !state.get().isChanging()) {
            changes++; // A look that began meanwhile carries the old kind.
            apply(seen);
          }
        });
  }

  /** A process that is too busy to answer looks like somebody else's. Its page has to stay. */
  private boolean isOnlySlow(VaultState seen) {
    return seen instanceof VaultState.Elsewhere
        && status().flatMap(status -> ProcessHandle.of(status.pid())).isPresent();
  }

  private void open(Path folder) {
    services.run(() -> services.fileManager().open(folder), () -> {});
  }

  private void settle(Runnable then) {
    look(
        kind.get(),
        seen -> {
          apply(seen);
          then.run();
        });
  }

  private void look(VaultKind known, Consumer<VaultSnapshot> then) {
    VaultSettings now = settings.get();
    services
        .worker()
        .fetch(
            () -> VaultSnapshot.of(now, known, services),
            then,
            e -> then.accept(new VaultSnapshot(new VaultState.Unavailable(e.getMessage()), known)));
  }

  private void apply(VaultSnapshot seen) {
    if (status().isPresent() && !(seen.state() instanceof VaultState.Unlocked)) {
      services.notices().clear(path()); // Something else has locked it.
    }
    if (!seen.kind().equals(kind.get())) {
      kind.set(seen.kind());
    }
    if (!seen.state().equals(state.get())) {
      state.set(seen.state());
    }
    status().ifPresent(status -> traffic.add(status, System.nanoTime()));
    status().ifPresent(status -> notifier.sees(name(), status));
    safety.answers(true);
    safety.follow();
    List<Runnable> due = List.copyOf(waiting);
    waiting.clear();
    due.forEach(this::whenSettled);
  }
}
