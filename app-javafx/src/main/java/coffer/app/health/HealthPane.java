package coffer.app.health;

import coffer.app.activity.ActivitySheet;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.history.Recent;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.LastCheck;
import coffer.app.vaults.VaultModel;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** The last check and its verdict, over who changed what. */
public final class HealthPane extends VBox {
  public HealthPane(VaultModel vault, Recent recent, Services services, Sheets sheets) {
    super(12);
    VBox verdict = Ui.styled(new VBox(8), "panel");
    verdict.setMinHeight(USE_PREF_SIZE);
    // It outlives each verdict, so that the keyboard comes back to it after a check.
    Node checkNow =
        Ui.button(Strings.get("health.now"), () -> HealthSheets.open(vault, services, sheets));
    Runnable show = () -> verdict.getChildren().setAll(verdict(checkNow, vault, services, sheets));
    show.run();
    ObservableValue<Boolean> inView = Ui.inView(this);
    vault.safety.lastCheck.when(inView).subscribe((_, _) -> show.run());
    vault.safety.concerns.map(List::isEmpty).when(inView).subscribe((_, _) -> show.run());
    ObservableValue<Integer> repairs =
        vault.safety.sync.when(inView).map(sync -> sync.map(now -> now.repairs().size()).orElse(0));
    Label mended = Ui.text(repairs.map(count -> Strings.get("health.syncRepairs", count)), "note");
    ObservableValue<String> causes =
        vault
            .safety
            .sync
            .when(inView)
            .map(
                sync ->
                    sync.stream()
                        .flatMap(now -> now.repairs().stream())
                        .map(one -> Strings.capitalized(Words.plain(one.problem())))
                        .distinct()
                        .collect(Collectors.joining("\n")));
    getChildren()
        .addAll(
            verdict,
            Ui.when(
                repairs.map(count -> count > 0),
                new VBox(mended, Ui.details(Ui.text(causes, "note")))));
    if (!vault.kind.get().isSealed()) {
      getChildren().add(Ui.note(Strings.get("activity.cryptomator")));
    } else if (vault.status().isEmpty()) {
      getChildren().add(Ui.note(Strings.get("activity.locked")));
    } else {
      getChildren().add(ActivitySheet.pane(vault, recent.changes, services));
      Ui.whileInView(this, recent::tick);
    }
  }

  private static Node verdict(Node checkNow, VaultModel vault, Services services, Sheets sheets) {
    Optional<LastCheck> last = vault.safety.lastCheck.get();
    String headline = last.map(LastCheck::verdict).orElse(Strings.get("health.never"));
    String detail =
        last.map(
                check ->
                    Strings.get(
                        "health.last",
                        Words.time(check.time()),
                        check.files(),
                        Strings.size(check.bytes())))
            .orElse(Strings.get("health.never.text"));
    boolean bad = last.isPresent() && !last.get().isGood();
    // An earlier verdict is no longer green once something has come up.
    boolean good = last.isPresent() && !bad && vault.safety.concerns.get().isEmpty();
    HBox row =
        Ui.row(
            Ui.badge(
                bad ? Icon.WARNING : good ? Icon.DONE : Icon.CLOCK,
                20,
                bad ? "trouble" : good ? "open" : "shut"),
            Ui.grow(new VBox(2, Ui.text(headline, "strong"), Ui.note(detail))),
            checkNow);
    if (last.filter(check -> check.fixable() > 0).isPresent()
        && (vault.isWritable() || vault.status().isEmpty())) {
      row.getChildren()
          .add(
              Ui.button(Strings.get("repair"), () -> HealthSheets.repair(vault, services, sheets)));
    }
    return row;
  }
}
