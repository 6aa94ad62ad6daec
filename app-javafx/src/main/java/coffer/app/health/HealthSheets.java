package coffer.app.health;

import coffer.app.alerts.AlertRow;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.health.HealthModel.Step;
import coffer.app.internal.Flow;
import coffer.app.ui.Findings;
import coffer.app.ui.GaugeBar;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.AccessField;
import coffer.app.vaults.LastCheck;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessWords;
import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.fs.Health.Severity;
import coffer.fs.WitnessState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javafx.scene.Node;

/** The health screen: a check, what it found, and the repair. */
public final class HealthSheets extends Flow<HealthModel> {

  private HealthSheets(VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new HealthModel(vault, services));
  }

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    new HealthSheets(vault, services, sheets).startAt(Step.START);
  }

  /** The same, for a vault whose last check found something that a repair can mend. */
  static void repair(VaultModel vault, Services services, Sheets sheets) {
    new HealthSheets(vault, services, sheets).startAt(Step.OFFER_REPAIR);
  }

  private void startAt(Step first) {
    model.step.set(first);
    sheets.open(sheet(), model::close);
    sheets.closeWhen(vault.locked());
    model.step.subscribe((_, _) -> sheets.turnTo(sheet()));
  }

  private Sheet sheet() {
    String title = Strings.get("health.title", vault.name());
    return switch (model.step.get()) {
      case START ->
          new Sheet(title)
              .body(Ui.text(Strings.get("health.text")), new AccessField(model.access))
              .progress(model.progress)
              .primary(Strings.get("health.submit"), model::start);
      case RUNNING ->
          new Sheet(
                  Strings.get(
                      model.isRepairing() ? "repair.running" : "health.running", vault.name()))
              .body(new GaugeBar(model.gauge));
      case RESULT -> result(title, model.health());
      case OFFER_REPAIR ->
          new Sheet(Strings.get("repair.title", vault.name()))
              .body(
                  Ui.text(Strings.get("repair.text")),
                  Ui.caution(Strings.get("repair.risk")),
                  new AccessField(model.access))
              .progress(model.progress)
              .primary(Strings.get("repair.submit"), model::start);
    };
  }

  private Sheet result(String title, Health health) {
    LastCheck check = LastCheck.of(health);
    String counts =
        Strings.get(
            "health.counts", health.files(), Strings.size(health.bytes()), health.folders());
    Sheet sheet = new Sheet(title).body(Ui.verdict(check.isGood(), check.verdict(), counts));
    if (health.witness() instanceof WitnessState state
        && check.damaged() + check.unread() + health.count(Severity.DELAY) == 0) {
      sheet.body(Ui.text(WitnessWords.checked(state)));
    }
    if (health.fixable() > 0) {
      sheet.body(Ui.text(Strings.get("health.advice")));
    } else if (health.repaired() > 0) {
      sheet.body(Ui.text(Strings.get("health.account")));
    }
    sheet.body(Findings.list(health.findings(), this::row)).closeOnly().focusOnMain();
    return health.fixable() == 0
        ? sheet
        : sheet.primary(Strings.get("repair"), () -> model.step.set(Step.OFFER_REPAIR));
  }

  private Node row(Health.Item item) {
    Optional<Alert> alert = item.alert();
    if (alert.isPresent()) {
      return AlertRow.of(alert.get(), vault, services, sheets);
    }
    List<String> lines = new ArrayList<>(List.of(headline(item), item.problem()));
    if (item.outcome() != null) {
      lines.add(
          Strings.get(
              item.repaired() ? "health.item.repaired" : "health.item.failed", item.outcome()));
    } else if (item.severity() == Severity.DAMAGE) {
      lines.add(Strings.get("health.item.stored", item.storedPath()));
      if (item.fix() != null) {
        lines.add(Strings.get("health.item.fix", item.fix()));
      }
    }
    Icon icon =
        item.repaired()
            ? Icon.DONE
            : item.severity() == Severity.CONFLICT ? Icon.COPY : Icon.WARNING;
    return Findings.row(icon, item.path(), lines);
  }

  private static String headline(Health.Item item) {
    if (item.repaired()) {
      return Strings.get("health.item.mended");
    }
    return switch (item.severity()) {
      case DAMAGE -> Strings.get("health.item.damage");
      case UNCHECKED -> Strings.get("health.item.unchecked");
      case CONFLICT -> Strings.get("health.item.conflict");
      case DELAY -> Strings.get("alert.pending");
      case WARNING -> Strings.get("health.item.plain");
    };
  }
}
