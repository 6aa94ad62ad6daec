package coffer.app.overview;

import coffer.app.alerts.AcceptSheet;
import coffer.app.alerts.AlertRow;
import coffer.app.cloud.CloudSheets;
import coffer.app.conflicts.ConflictRow;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.devices.DevicesSheets;
import coffer.app.devices.VoteSheets;
import coffer.app.health.HealthSheets;
import coffer.app.history.HistoryWarnings;
import coffer.app.history.VersionsSheets;
import coffer.app.key.RecoveryKeySheets;
import coffer.app.ui.Findings;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Concern;
import coffer.app.vaults.VaultModel;
import coffer.mount.MountStatus.Warning;
import coffer.mount.PlainPaths;
import coffer.sync.SyncStatus.Remedy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.layout.VBox;

/** What needs attention, each with its way out. It takes no room while there is nothing. */
final class ConcernList extends VBox {
  private static final int SHOWN = 4;

  private final VaultModel vault;
  private final Services services;
  private final Sheets sheets;
  // Kept, or a row would lose its focus and its open details whenever another comes or goes.
  private final Map<Concern, Node> rows = new HashMap<>();
  private boolean all;

  ConcernList(VaultModel vault, ObservableValue<Boolean> inView, Services services, Sheets sheets) {
    super(14);
    this.vault = vault;
    this.services = services;
    this.sheets = sheets;
    getStyleClass().addAll("panel", "alarming");
    Ui.when(Bindings.isNotEmpty(getChildren()), this);
    vault.safety.concerns.when(inView).subscribe(this::show);
  }

  private void show(List<Concern> concerns) {
    rows.keySet().retainAll(concerns);
    List<Node> nodes = new ArrayList<>();
    concerns.stream()
        .distinct()
        .limit(all ? concerns.size() : SHOWN)
        .forEach(concern -> nodes.add(rows.computeIfAbsent(concern, this::row)));
    if (concerns.size() > SHOWN && !all) {
      nodes.add(
          Ui.link(
              Strings.get("concern.all", concerns.size()),
              () -> {
                all = true;
                show(vault.safety.concerns.get());
              }));
    }
    getChildren().setAll(nodes);
  }

  private Node row(Concern concern) {
    return switch (concern) {
      case Concern.Alerted(var alert) -> AlertRow.of(alert, vault, services, sheets);
      case Concern.AlertedWhileLocked(var count) ->
          row(vault.name(), List.of(Strings.get("concern.locked", count)));
      case Concern.Conflicted(var conflict) -> ConflictRow.of(conflict, vault, services, sheets);
      case Concern.Joining request -> DevicesSheets.request(request, vault, services, sheets);
      case Concern.Proposed proposal -> VoteSheets.proposal(proposal, vault, services, sheets);
      case Concern.Overruled(var notice) -> VoteSheets.overruled(notice, vault, services);
      case Concern.Swept(var burst) -> new HistoryWarnings(vault, services, sheets).burst(burst);
      case Concern.HistoryLost(var problem) ->
          new HistoryWarnings(vault, services, sheets).loss(problem);
      case Concern.Warned(var warning) -> warning(warning);
      case Concern.NotEncrypted(var files) ->
          row(
              vault.name(),
              List.of(Strings.get("plain.warning", files.getFirst(), files.size() - 1)),
              Ui.small(
                  Strings.get("locate.reveal"),
                  () -> {
                    Path file = PlainPaths.parse(vault.path() + "/" + files.getFirst());
                    services.run(() -> services.fileManager().select(file), () -> {});
                  }));
      case Concern.SyncStopped(var why, var remedy) -> syncStopped(why, remedy);
      case Concern.CheckFailed(var check) ->
          row(
              Strings.get(check.damaged() > 0 ? "concern.check" : "concern.unread"),
              List.of(check.verdict() + "."),
              check());
      case Concern.NoRecoveryKey _ ->
          row(
              Strings.get("activity.key"),
              List.of(Strings.get("newKey.lacking")),
              Ui.small(
                  Strings.get("newKey.make"),
                  () -> RecoveryKeySheets.open(vault, services, sheets)));
      case Concern.WitnessUntold(var problem) ->
          row(
              Strings.get("witness"),
              Stream.concat(
                      Stream.of(Strings.get("witness.untold")),
                      problem.map(why -> Strings.get("witness.problem", why)).stream())
                  .toList());
      case Concern.SecondCopy _ ->
          row(
              vault.name(),
              List.of(Strings.get("copy")),
              Ui.small(
                  Strings.get("copy.adopt"), () -> AcceptSheet.open(vault, "/", services, sheets)));
    };
  }

  private Node syncStopped(String why, Optional<Remedy> remedy) {
    CloudSheets cloud = new CloudSheets(services, sheets);
    // The server's own words are in brackets.
    String gist =
        Words.gist(why.replaceFirst("(?s) \\(.*\\)", "")).orElse(Strings.get("concern.sync.text"));
    List<Node> ways = new ArrayList<>();
    if (remedy.equals(Optional.of(Remedy.SIGN_IN))) {
      ways.add(Ui.small(Strings.get("concern.signIn"), () -> cloud.link(vault)));
    }
    if (remedy.equals(Optional.of(Remedy.CHECK))) {
      ways.add(check());
    }
    ways.add(Ui.small(Strings.get("busy.retry"), () -> cloud.syncNow(vault)));
    return Findings.row(Icon.WARNING, Strings.get("concern.sync"), List.of(gist, why), ways);
  }

  private Node warning(Warning warning) {
    String problem = warning.problem();
    if (warning.conflict() || warning.storedPath().isEmpty()) {
      String general = Strings.get(warning.conflict() ? "health.item.conflict" : "concern.warning");
      return row(
          Objects.requireNonNullElse(warning.path(), vault.name()),
          Words.isTechnical(problem)
              ? List.of(Words.gist(problem).orElse(general), problem)
              : List.of(problem + "."),
          Ui.small(Strings.get("dismiss"), () -> vault.safety.end(List.of(warning))));
    }
    List<String> lines =
        List.of(
            Strings.get("health.item.damage"),
            problem,
            Strings.get("health.item.stored", warning.storedPath()));
    if (!(warning.path() instanceof String path)) {
      return row(Strings.get("concern.unnamed"), lines, check());
    }
    return vault.isWritable()
        ? row(
            path,
            lines,
            Ui.small(
                Strings.get("alert.restore"),
                () -> VersionsSheets.afterAlert(vault, path, services, sheets)),
            check())
        : row(path, lines, check());
  }

  private Node check() {
    return Ui.small(Strings.get("health"), () -> HealthSheets.open(vault, services, sheets));
  }

  private static Node row(String title, List<String> lines, Node... actions) {
    return Findings.row(Icon.WARNING, title, lines, List.of(actions));
  }
}
