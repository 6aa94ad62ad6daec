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
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import javafx.scene.Node;

/** One difference from the journal: what happened, to which file, and the two ways out. */
public final class AlertRow {
  private static final Set<Alert.Kind> OF_THE_VAULT =
      EnumSet.of(
          Alert.Kind.REVOKED,
          Alert.Kind.NO_RECOVERY_KEY,
          Alert.Kind.UNREADABLE_ROSTER,
          Alert.Kind.FOLDER_GONE);

  private AlertRow() {}

  public static Node of(Alert alert, VaultModel vault, Services services, Sheets sheets) {
    String path = alert.path();
    boolean delay = alert.kind().isDelay();
    String name = path.equals("/") ? vault.name() : path;
    List<Node> ways = new ArrayList<>();
    if (alert.revokedDevice() instanceof String device) {
      ways.add(
          Ui.button(
              Strings.get("alert.mine"),
              () -> AcceptSheet.forWorkOf(vault, device, services, sheets)));
      return row(Icon.WARNING, name, Strings.get("alert.revokedWork"), alert, ways);
    }
    if (OF_THE_VAULT.contains(alert.kind())) { // No version of a file would mend these.
      return row(Icon.WARNING, name, headline(alert.kind()), alert, ways);
    }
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
              alert.kind() == Alert.Kind.OVERWRITTEN
                  ? Strings.get("alert.giveUp")
                  : Strings.get("alert.accept"),
              () -> AcceptSheet.open(vault, accepted, services, sheets)));
    }
    return row(delay ? Icon.CLOCK : Icon.WARNING, name, headline(alert.kind()), alert, ways);
  }

  private static Node row(Icon icon, String name, String headline, Alert alert, List<Node> ways) {
    return Findings.row(
        icon, name, List.of(headline, Strings.get("alert.details", alert.problem())), ways);
  }

  private static String headline(Alert.Kind kind) {
    return switch (kind) {
      case STALE -> Strings.get("alert.stale");
      case REPLACED -> Strings.get("alert.replaced");
      case UNEXPECTED -> Strings.get("alert.unexpected");
      case DAMAGED -> Strings.get("alert.damaged");
      case MISSING -> Strings.get("alert.missing");
      case MISPLACED -> Strings.get("alert.misplaced");
      case UNCONFIRMED -> Strings.get("alert.unconfirmed");
      case PENDING -> Strings.get("alert.delay");
      case OVERWRITTEN -> Strings.get("alert.overwritten");
      case REVOKED -> Strings.get("alert.revoked");
      case NO_RECOVERY_KEY -> Strings.get("alert.noRecoveryKey");
      case UNREADABLE_ROSTER -> Strings.get("alert.roster");
      case FOLDER_GONE -> Strings.get("alert.folderGone");
      case ROLLED_BACK -> Strings.get("alert.rolledBack");
      case FORGED_JOURNAL, INCOMPLETE_JOURNAL -> Strings.get("alert.journal");
    };
  }
}
