package coffer.app.alerts;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.history.VersionsSheets;
import coffer.app.ui.Findings;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Concern;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessSheets;
import coffer.fs.Alert;
import coffer.fs.WitnessState;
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
    if (alert.kind().isOfWitness()) {
      return ofWitness(alert, vault, services, sheets);
    }
    String path = alert.path();
    boolean delay = new Concern.Alerted(alert).isDelay();
    String name = path.equals("/") ? vault.name() : path;
    List<Node> ways = new ArrayList<>();
    String headline = Strings.get("alert." + alert.kind());
    if (alert.revokedDevice() instanceof String device) {
      headline = Strings.get("alert.revokedWork");
      ways.add(
          Ui.small(
              Strings.get("alert.mine"),
              () -> AcceptSheet.forWorkOf(vault, device, services, sheets)));
    }
    // No version of a file would mend the others.
    boolean ofFile =
        !delay && alert.revokedDevice() == null && !OF_THE_VAULT.contains(alert.kind());
    if (ofFile && vault.isWritable() && path.matches("(?s)/.+")) {
      ways.add(
          Ui.small(
              Strings.get("alert.restore"),
              () -> VersionsSheets.afterAlert(vault, path, services, sheets)));
    }
    if (ofFile && alert.kind() != Alert.Kind.DAMAGED) {
      // What has no path any more can only be accepted with the rest.
      String accepted = path.startsWith("/") ? path : "/";
      ways.add(
          Ui.small(
              Strings.get(alert.kind() == Alert.Kind.OVERWRITTEN ? "alert.giveUp" : "alert.accept"),
              () -> AcceptSheet.open(vault, accepted, services, sheets)));
    }
    Icon icon = delay ? Icon.CLOCK : Icon.WARNING;
    return Findings.row(icon, name, List.of(headline, alert.problem()), ways);
  }

  private static Node ofWitness(Alert alert, VaultModel vault, Services services, Sheets sheets) {
    Alert.Kind kind = alert.kind();
    String headline = Strings.get("alert." + alert.kind());
    if (kind == Alert.Kind.BEHIND
        || kind == Alert.Kind.WITHHELD) { // It says whose, and since when.
      headline = Words.gist(alert.problem()).map(gist -> gist + " ").orElse("") + headline;
    }
    List<Node> ways = new ArrayList<>();
    if (kind == Alert.Kind.NO_WITNESS || kind == Alert.Kind.OTHER_WITNESS) {
      ways.add(
          Ui.small(
              Strings.get("witness.change"), () -> WitnessSheets.open(vault, services, sheets)));
    } else if (!kind.isDelay()
        || vault.safety.witness.get().filter(WitnessState::strict).isPresent()) {
      ways.add(
          Ui.small(
              Strings.get("witness.goOn"), () -> AcceptSheet.forWitness(vault, services, sheets)));
    }
    return Findings.row(
        kind.isDelay() ? Icon.CLOCK : Icon.WARNING,
        vault.name(),
        List.of(headline, alert.problem()),
        ways);
  }
}
