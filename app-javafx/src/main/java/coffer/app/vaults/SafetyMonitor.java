package coffer.app.vaults;

import coffer.app.core.CloudFolders;
import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.fs.SharedHistory.Burst;
import coffer.fs.WitnessState;
import coffer.mount.Conflict;
import coffer.mount.Contents;
import coffer.mount.KnownDamage;
import coffer.mount.MountStatus;
import coffer.mount.MountStatus.Warning;
import coffer.mount.Syncs;
import coffer.sgx.Request;
import coffer.sync.SyncStatus;
import coffer.sync.round.Round.Scope;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import org.jspecify.annotations.Nullable;

/** Follows all that decides whether a vault's files are safe. Used on the UI thread only. */
public final class SafetyMonitor {

  private record Surroundings(
      Optional<String> client,
      List<Request> requests,
      List<Concern> board,
      Optional<LastCheck> check,
      long alertsLeft) {}

  private record Look(Optional<SyncStatus> sync, String problem, Set<Warning> relapsed) {}

  public final ObjectProperty<Standing> standing =
      new SimpleObjectProperty<>(new Standing(Standing.Tone.PLAIN, ""));

  /** The worst first. */
  public final ObjectProperty<List<Concern>> concerns = new SimpleObjectProperty<>(List.of());

  /** Empty unless Coffer syncs the vault. */
  public final ObjectProperty<Optional<SyncStatus>> sync =
      new SimpleObjectProperty<>(Optional.empty());

  /** The service whose own program syncs the vault, if any. */
  public final ObjectProperty<Optional<String>> client =
      new SimpleObjectProperty<>(Optional.empty());

  public final ObjectProperty<Optional<LastCheck>> lastCheck =
      new SimpleObjectProperty<>(Optional.empty());

  /** Empty unless the vault has one. */
  public final ObjectProperty<Optional<WitnessState>> witness =
      new SimpleObjectProperty<>(Optional.empty());

  /** Whether this computer cannot unlock without a witness. */
  public final BooleanProperty needsWitness = new SimpleBooleanProperty();

  private final VaultModel vault;
  private final Services services;
  private final Poll<Look> syncPoll;
  private final Poll<Surroundings> surroundings;
  private final Poll<List<String>> plainPoll;
  private final Poll<Boolean> members;
  private final Poll<Boolean> conflicts;
  private final WitnessWatch witnessWatch;
  // Warnings that are over, each with what its stored file was like when that was seen.
  private final Map<Warning, String> ended = new HashMap<>();
  // What the last check found. It has names, so it is not stored, and is empty after a restart.
  private final List<Health.Item> damage = new ArrayList<>();
  private @Nullable Surroundings around;
  private boolean answering = true;
  private @Nullable Look look;
  private @Nullable List<String> plainFiles;
  private Class<?> stateSeen = VaultState.Unknown.class;

  SafetyMonitor(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    Worker worker = services.worker();
    witnessWatch = new WitnessWatch(vault, services, this::update);
    // If the folder cannot be read, the vault's state says why.
    syncPoll =
        new Poll<>(worker, Duration.ofMillis(500), 2, this::askSync, this::showSync, _ -> {});
    surroundings =
        new Poll<>(worker, Duration.ofSeconds(2), 10, this::askAround, this::showAround, _ -> {});
    plainPoll =
        new Poll<>(
            worker,
            Duration.ofSeconds(2),
            30,
            this::askPlain,
            this::showPlain,
            _ -> showPlain(List.of()));
    members =
        new Poll<>(
            worker, Duration.ofSeconds(3), 4, this::askRemote, _ -> vault.refresh(), _ -> {});
    conflicts =
        new Poll<>(worker, Duration.ofMinutes(5), 1, this::searchForConflicts, _ -> {}, _ -> {});
  }

  /** After a change that may have ended a concern, or has made something to send. */
  public void lookAgain() {
    syncPoll.now();
    surroundings.now();
    plainPoll.now();
    witnessWatch.now();
  }

  /** Fetches requests to join, and sends changes of members, where no mount does that. */
  public void exchangeMembers() {
    if (sync.get().isPresent() && !vault.isWritable()) {
      members.tick();
    }
  }

  /** A copy that a provider's client brings to a Cryptomator vault is announced by nothing. */
  public void lookForConflicts() {
    if (missesConflicts()) {
      conflicts.now();
    }
  }

  /** A check that leaves no damage ends the warnings of damage that stood {@code before} it. */
  public void checked(Health health, List<Warning> before) {
    damage.clear();
    health.findings().stream()
        .filter(item -> item.severity() == Health.Severity.DAMAGE && !item.repaired())
        .forEach(damage::add);
    LastCheck check = LastCheck.of(health);
    remember(check);
    if (check.damaged() + check.unread() == 0) {
      end(before.stream().filter(one -> !one.conflict() && !one.storedPath().isEmpty()).toList());
    }
  }

  /** Takes what the user has put right out of the last check's damage. */
  public void mended(Predicate<Health.Item> isOver) {
    List<Health.Item> over = damage.stream().filter(isOver).toList();
    if (damage.removeIf(isOver)) {
      remember(lastCheck.get().orElseThrow().without(over));
    }
  }

  private void remember(LastCheck check) {
    Path path = vault.path();
    lastCheck.set(Optional.of(check));
    update();
    services.run(() -> check.write(path, services.home()), surroundings::now);
  }

  /** The vault's process never takes these back. Each counts again if its file changes. */
  public void end(List<Warning> warnings) {
    Path path = vault.path();
    services.fetch(
        () -> {
          new KnownDamage(services.home(), path).forget(warnings);
          return Maps.toMap(
              Lists.transform(warnings, SafetyMonitor::bare), one -> identity(path, one));
        },
        found -> {
          ended.putAll(found);
          update();
        });
  }

  /** While the vault's process does not, the line claims nothing about syncing. */
  void answers(boolean does) {
    answering = does;
    update();
  }

  /** The vault's state has been looked at. */
  void follow() {
    VaultState state = vault.state.get();
    if (state instanceof VaultState.Unknown || state.isChanging()) {
      stateSeen = state.getClass();
    } else if (!state.getClass().equals(stateSeen)) {
      stateSeen = state.getClass();
      look = null;
      ended.clear();
      lookAgain();
    } else {
      syncPoll.tick();
      surroundings.tick();
      plainPoll.tick();
      witnessWatch.tick();
    }
    if (state instanceof VaultState.Waiting) {
      exchangeMembers();
    } else if (missesConflicts()) {
      conflicts.tick();
    }
    update();
  }

  private boolean missesConflicts() {
    return vault.status().isPresent() && !vault.kind.get().isSealed() && sync.get().isEmpty();
  }

  private void update() {
    if (!witnessWatch.state().equals(witness.get())) {
      witness.set(witnessWatch.state());
    }
    needsWitness.set(witnessWatch.isRequired());
    List<Concern> now = gather();
    if (!now.equals(concerns.get())) {
      concerns.set(now);
    }
    Standing line =
        Standing.of(
            vault.state.get(),
            now,
            sync.get(),
            client.get(),
            answering && look != null && around != null && plainFiles != null);
    line = witness.get().map(line::heldAgainst).orElse(line);
    if (!line.equals(standing.get())) {
      standing.set(line);
    }
  }

  private List<Concern> gather() {
    List<Concern> all = new ArrayList<>();
    List<Alert> alerts = vault.status().map(MountStatus::alerts).orElse(List.of());
    if (vault.kind.get().lacksRecoveryKey()) {
      all.add(new Concern.NoRecoveryKey());
    }
    alerts.forEach(alert -> all.add(new Concern.Alerted(alert)));
    if (around != null && around.alertsLeft > 0 && vault.state.get().canUnlock()) {
      all.add(new Concern.AlertedWhileLocked(around.alertsLeft));
    }
    all.addAll(witnessWatch.concerns());
    // Each read of a damaged file warns anew.
    Set<String> files =
        alerts.stream()
            .filter(alert -> !alert.kind().isDelay())
            .map(Alert::storedPath)
            .collect(Collectors.toCollection(HashSet::new));
    for (Warning warning : vault.status().map(MountStatus::warnings).orElse(List.of()).reversed()) {
      if (!ended.containsKey(bare(warning))
          && (warning.storedPath().isEmpty()
              || files.add(warning.storedPath() + (warning.conflict() ? " conflict" : "")))) {
        all.add(concern(warning));
      }
    }
    lastCheck
        .get()
        .filter(check -> check.damaged() + check.unread() > 0)
        .ifPresent(check -> all.add(new Concern.CheckFailed(check)));
    if (plainFiles != null && !plainFiles.isEmpty()) {
      all.add(new Concern.NotEncrypted(plainFiles));
    }
    if (look != null && !look.problem.isEmpty()) {
      all.add(new Concern.SyncStopped(look.problem, look.sync.map(SyncStatus::remedy)));
    }
    if (around != null) {
      all.addAll(Requests.shown(around.requests));
      all.addAll(around.board);
    }
    if (vault.kind.get().secondCopy()) {
      all.add(new Concern.SecondCopy());
    }
    all.sort(Comparator.comparing(Concern::isDelay));
    return all;
  }

  private static Concern concern(Warning warning) {
    if (warning.awaits() == Warning.Awaited.CONFIRMATION) {
      return new Concern.HistoryLost(warning.problem());
    }
    if (warning.burst() instanceof Burst burst) {
      return new Concern.Swept(burst);
    }
    return Conflict.of(warning)
        .<Concern>map(Concern.Conflicted::new)
        .orElse(new Concern.Warned(warning));
  }

  private Worker.Work<Look> askSync() {
    Path path = vault.path();
    Map<Warning, String> over = Map.copyOf(ended);
    return () -> {
      Set<Warning> relapsed =
          Set.copyOf(
              Maps.filterEntries(over, one -> !one.getValue().equals(identity(path, one.getKey())))
                  .keySet());
      try {
        Optional<SyncStatus> status = new Syncs(services.home(), path).status();
        return new Look(
            status,
            status
                .filter(now -> now.state() == SyncStatus.State.ERROR)
                .map(now -> String.valueOf(now.error()))
                .orElse(""),
            relapsed);
      } catch (VaultException e) {
        return new Look(Optional.empty(), e.getMessage(), relapsed);
      }
    };
  }

  private void showSync(Look seen) {
    look = seen;
    ended.keySet().removeAll(seen.relapsed);
    sync.set(seen.sync);
    update();
  }

  private Worker.Work<Surroundings> askAround() {
    Path path = vault.path();
    boolean locked = vault.state.get().canUnlock();
    return () ->
        new Surroundings(
            CloudFolders.around(path, services.folders()).map(CloudFolders.Synced::service),
            Requests.waiting(path, services.home()),
            Votes.concerns(path, services.home()),
            LastCheck.read(path, services.home()),
            locked ? alertsLeft(path) : 0);
  }

  private long alertsLeft(Path path) {
    List<Alert> alerts = List.of();
    try {
      if (Vault.at(path, services.home()) instanceof SealedVault sealed) {
        alerts =
            sealed.alerts().stream().filter(one -> !new Concern.Alerted(one).isDelay()).toList();
      }
    } catch (VaultException _) {
      // Unlocking says why they cannot be read.
    }
    List<String> alerted = Lists.transform(alerts, Alert::storedPath);
    return alerts.size()
        + new KnownDamage(services.home(), path)
            .standing().stream().filter(one -> !alerted.contains(one.storedPath())).count();
  }

  private void showAround(Surroundings seen) {
    if (around != null && seen.requests.size() > around.requests.size()) {
      services
          .notices()
          .announce(
              Strings.get("notify.request", vault.name()), Strings.get("notify.request.text"));
    }
    if (around != null && seen.board.size() > around.board.size()) {
      services
          .notices()
          .announce(Strings.get("notify.board", vault.name()), Strings.get("notify.board.text"));
    }
    around = seen;
    client.set(seen.client);
    seen.check
        .filter(stored -> stored.time() > lastCheck.get().map(LastCheck::time).orElse(0L))
        .ifPresent(_ -> lastCheck.set(seen.check));
    update();
  }

  private Worker.Work<List<String>> askPlain() {
    Path path = vault.path();
    return () ->
        Vault.at(path, services.home()).plainFiles(false).stream()
            .map(Health.Item::storedPath)
            .toList();
  }

  private void showPlain(List<String> found) {
    plainFiles = found;
    update();
  }

  private Worker.Work<Boolean> askRemote() {
    Path path = vault.path();
    return () ->
        new Syncs(services.home(), path).sync(Scope.ROSTER, null, _ -> {}).failure() == null;
  }

  private Worker.Work<Boolean> searchForConflicts() {
    Contents contents = new Contents(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    return () -> {
      contents.searchForConflicts();
      return true;
    };
  }

  /** Its plain path comes later, and goes with its file. */
  private static Warning bare(Warning warning) {
    return new Warning(warning.time(), warning.storedPath(), warning.problem(), warning.conflict());
  }

  private static String identity(Path vault, Warning warning) {
    try {
      BasicFileAttributes file =
          Files.readAttributes(vault.resolve(warning.storedPath()), BasicFileAttributes.class);
      return file.isRegularFile() ? file.fileKey() + " " + file.size() : "";
    } catch (IOException _) {
      return "";
    }
  }
}
