package coffer.app.overview;

import coffer.app.cloud.AccountModel;
import coffer.app.cloud.CloudSheets;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.history.Recent;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Standing;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessWords;
import coffer.fs.WitnessState;
import coffer.mount.Text;
import coffer.sync.SyncStatus;
import java.util.Optional;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import javafx.stage.Window;

/** What needs attention, where the files are, how they sync, and what has lately changed. */
public final class OverviewPane extends VBox {
  private final VaultModel vault;
  private final Services services;
  private final Sheets sheets;

  /** {@code unlock} is shown if the vault is locked. */
  public OverviewPane(
      VaultModel vault, Recent recent, Node unlock, Services services, Sheets sheets) {
    super(12);
    this.vault = vault;
    this.services = services;
    this.sheets = sheets;
    ObservableValue<Boolean> inView = Ui.inView(this);
    getChildren().add(new ConcernList(vault, inView, services, sheets));
    if (vault.status().isEmpty()) {
      getChildren()
          .addAll(
              Ui.grow(unlock),
              new FolderCards(vault, inView, services),
              syncing(inView),
              witness(inView));
      return;
    }
    getChildren()
        .addAll(
            new FolderCards(vault, inView, services),
            new VBox(8, syncing(inView), witness(inView), SpaceUsed.row(vault, recent, services)),
            silentLocker(inView),
            new RecentList(vault, recent, services, sheets));
    inView.subscribe((_, _) -> recent.doubt());
    Ui.whileInView(this, recent::tick);
    sceneProperty()
        .flatMap(Scene::windowProperty)
        .flatMap(Window::focusedProperty)
        .orElse(false)
        .subscribe(
            looking -> {
              if (looking) {
                vault.safety.lookForConflicts();
              }
            });
  }

  private Node syncing(ObservableValue<Boolean> inView) {
    CloudSheets cloud = new CloudSheets(services, sheets);
    ObservableValue<Optional<SyncStatus>> sync = vault.safety.sync.when(inView);
    ObservableValue<Optional<String>> client = vault.safety.client.when(inView);
    ObservableValue<Boolean> paused =
        sync.map(now -> now.filter(one -> one.state() == SyncStatus.State.PAUSED).isPresent());
    ObservableValue<Boolean> running =
        sync.flatMap(now -> paused.map(is -> now.isPresent() && !is));
    BooleanProperty possible = new SimpleBooleanProperty();
    services.fetch(AccountModel::isPossible, possible::set);
    ObservableValue<Boolean> linkable =
        sync.flatMap(
            now ->
                client.flatMap(
                    other -> possible.map(is -> is && now.isEmpty() && other.isEmpty())));
    HBox row =
        Ui.row(
            Icon.CLOUD.node(),
            Ui.text(sync.flatMap(now -> client.map(other -> describe(now, other))), "note"),
            Ui.spacer(),
            button(running, Strings.get("cloud.now"), () -> cloud.syncNow(vault)),
            button(running, Strings.get("cloud.pause"), () -> cloud.pause(vault, true)),
            button(paused, Strings.get("cloud.resume"), () -> cloud.pause(vault, false)),
            button(linkable, Strings.get("cloud.link"), () -> cloud.link(vault)));
    return Ui.styled(row, "inset");
  }

  private Node witness(ObservableValue<Boolean> inView) {
    ObservableValue<Optional<WitnessState>> state = vault.safety.witness.when(inView);
    ObservableValue<String> line = state.map(now -> now.map(WitnessWords::standing).orElse(""));
    return Ui.when(
        state.map(Optional::isPresent),
        Ui.styled(Ui.row(Icon.EYE.node(), Ui.text(line, "note")), "inset"));
  }

  private String describe(Optional<SyncStatus> sync, Optional<String> client) {
    if (sync.isEmpty()) {
      return client
          .map(service -> Strings.get("cloud.client", service))
          .orElse(Strings.get("cloud.none"));
    }
    String remote = Text.printable(services.folders().shorten(sync.get().remote()));
    String where = Strings.get(vault.isWritable() ? "cloud.linked" : "cloud.linkedIdle", remote);
    if (sync.get().state()
        == SyncStatus.State.OFFLINE) { // The line above may be about something else.
      where += " " + Standing.of(sync.get()).line() + ".";
    }
    long unsent = sync.get().pendingBytes();
    return unsent == 0 ? where : where + " " + Strings.get("cloud.unsent", Strings.size(unsent));
  }

  private Node silentLocker(ObservableValue<Boolean> inView) {
    BooleanProperty silent = new SimpleBooleanProperty();
    inView.subscribe(
        (_, _) -> services.fetch(() -> !services.session().reportsScreenLock(), silent::set));
    return Ui.when(
        vault
            .settings
            .when(inView)
            .flatMap(settings -> silent.map(is -> is && settings.locks().onScreenLock())),
        Ui.caution(Strings.get("options.silentLocker")));
  }

  private static Node button(ObservableValue<Boolean> offered, String text, Runnable action) {
    return Ui.when(offered, Ui.small(text, action));
  }
}
