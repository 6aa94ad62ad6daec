package coffer.app.history;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.core.Worker;
import coffer.app.ui.Findings;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.fs.History;
import coffer.fs.SharedHistory.Burst;
import coffer.mount.Histories;
import coffer.mount.Snapshots;
import java.time.Instant;
import java.util.List;
import javafx.scene.Node;

/** What this computer holds on to because of what another has done, and the answers to that. */
public record HistoryWarnings(VaultModel vault, Services services, Sheets sheets) {
  public Node burst(Burst burst) {
    String title =
        Strings.capitalized(Strings.get("burst", Words.plain(burst.device()), burst.files()));
    String began = Words.time(Instant.parse(burst.began()));
    Snapshots snapshots = new Snapshots(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    Restoration.Recipe back =
        Recipes.of(List.of(new History.Wish("/", null, null, null, burst.snapshot())));
    return row(
        title,
        List.of(Strings.get("burst.text", began)),
        Ui.action(
            Strings.get("burst.back"),
            title,
            () ->
                RestoreSheets.open(
                    Strings.get("burst.back.title", began), back, vault, services, sheets)),
        Ui.action(
            Strings.get("burst.fine"),
            title,
            () ->
                ask(
                    Strings.get("burst.fine.title"),
                    Strings.get("burst.fine.text"),
                    () -> snapshots.delete(burst.snapshot()))));
  }

  /** For a loss of shared history, which waits for the user's word. */
  public Node loss(String problem) {
    Histories history = new Histories(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    String gist = Words.gist(problem).orElse(Strings.get("concern.warning"));
    return row(
        Strings.get("loss"),
        List.of(gist, problem),
        Ui.action(
            Strings.get("loss.agree"),
            gist,
            () -> ask(Strings.get("loss.title"), Strings.get("loss.text"), history::confirm)));
  }

  private Node row(String title, List<String> lines, Node... actions) {
    return Findings.row(
        Icon.WARNING, title, lines, vault.isWritable() ? List.of(actions) : List.of());
  }

  private void ask(String title, String text, Worker.Step agree) {
    Progress progress = new Progress(services);
    sheets.open(
        new Sheet(title)
            .body(Ui.text(text))
            .progress(progress)
            .primary(
                Strings.get("loss.submit"),
                () -> progress.run(agree, sheets.closing(vault::refresh)))
            .focusOnCancel());
  }
}
