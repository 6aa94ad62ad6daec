package coffer.app.alerts;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.history.VersionsSheets;
import coffer.app.ui.Findings;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.fs.Alert;
import java.util.ArrayList;
import java.util.List;
import javafx.scene.Node;

/** One difference from the journal: what happened, to which file, and the two ways out. */
public final class AlertRow {
  private AlertRow() {}

  public static Node of(Alert alert, VaultModel vault, Services services, Sheets sheets) {
    String path = alert.path();
    boolean delay = alert.kind().isDelay();
    String name = path.equals("/") ? vault.name() : path;
    List<Node> ways = new ArrayList<>();
    if (!delay) {
      ways.add(
          Ui.button(
              Strings.get("alert.restore"),
              () -> VersionsSheets.afterAlert(vault, path, services, sheets)));
    }
    if (!delay && alert.kind() != Alert.Kind.DAMAGED) {
      // What has no path any more can only be accepted with the rest.
      String accepted = path.startsWith("/") ? path : "/";
      ways.add(
          Ui.button(
              Strings.get("alert.accept"),
              () -> AcceptSheet.open(vault, accepted, services, sheets)));
    }
    return Findings.row(
        delay ? Icon.CLOCK : Icon.WARNING,
        name,
        List.of(headline(alert.kind()), Strings.get("alert.details", alert.problem())),
        ways);
  }

  private static String headline(Alert.Kind kind) {
    return switch (kind) {
      case STALE -> Strings.get("alert.stale");
      case REPLACED -> Strings.get("alert.replaced");
      case UNEXPECTED -> Strings.get("alert.unexpected");
      case DAMAGED -> Strings.get("alert.damaged");
      case MISSING -> Strings.get("alert.missing");
      case MISPLACED -> Strings.get("alert.misplaced");
      case UNCONFIRMED, PENDING -> Strings.get("alert.delay");
      case ROLLED_BACK -> Strings.get("alert.rolledBack");
      case FORGED_JOURNAL, INCOMPLETE_JOURNAL -> Strings.get("alert.journal");
    };
  }
}
