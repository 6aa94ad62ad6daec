package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Flow;
import coffer.app.password.SecretField;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Concern;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import coffer.vault.BoardNotices;
import java.util.ArrayList;
import java.util.List;
import javafx.scene.Node;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** A board's proposals, and the forms that approve and reject one. */
public final class VoteSheets extends Flow<DevicesModel> {
  private VoteSheets(VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new DevicesModel(vault, services));
  }

  /** A proposal, with the answers that this computer can give. */
  public static Node proposal(
      Concern.Proposed proposal, VaultModel vault, Services services, Sheets sheets) {
    String what = Text.printable(proposal.changes().getFirst());
    String detail =
        Strings.get("vote.by", Text.printable(proposal.author()), Text.printable(proposal.needs()));
    if (proposal.wantsVote() && !proposal.shown()) {
      detail += " " + Strings.get("vote.elsewhere");
    }
    HBox row =
        proposal.enrols()
            ? row(Icon.COMPUTER, what, detail, evidence(proposal, vault, services))
            : row(Icon.COMPUTER, what, detail);
    if (proposal.wantsVote() && proposal.shown()) {
      row.getChildren()
          .add(
              Ui.action(
                  Strings.get("vote.yes"),
                  what,
                  () -> new VoteSheets(vault, services, sheets).open(proposal, true)));
    }
    if (proposal.wantsVote() || proposal.own()) {
      row.getChildren()
          .add(
              Ui.action(
                  Strings.get(proposal.own() ? "vote.withdraw" : "vote.no"),
                  what,
                  () -> new VoteSheets(vault, services, sheets).open(proposal, false)));
    }
    return proposal.wantsVote() ? Ui.styled(row, "trouble") : row;
  }

  /** What happened without a vote. It stays until the user has said that it was meant. */
  public static Node overruled(BoardNotices.Notice notice, VaultModel vault, Services services) {
    HBox row = row(Icon.WARNING, Strings.get("vote.overruled"), Text.printable(notice.fact()));
    row.getChildren()
        .add(
            Ui.button(
                Strings.get("vote.meant"),
                () ->
                    services.run(
                        () ->
                            services
                                .sealed(vault.path())
                                .decisions()
                                .notices()
                                .confirm(List.of(notice)),
                        vault.safety::lookAgain)));
    return Ui.styled(row, "trouble");
  }

  private static Node evidence(Concern.Proposed proposal, VaultModel vault, Services services) {
    return EvidenceNote.ofProposal(proposal.id(), vault.path(), services);
  }

  private static HBox row(Icon icon, String headline, String detail, Node... below) {
    VBox text = new VBox(1, Ui.text(headline, "strong"), Ui.note(detail));
    text.getChildren().addAll(below);
    text.setMinWidth(0);
    return Ui.row(icon.node(), Ui.grow(text));
  }

  private void open(Concern.Proposed proposal, boolean yes) {
    List<Node> body = new ArrayList<>();
    body.add(Ui.note(Strings.get("vote.proposes", Text.printable(proposal.author()))));
    proposal.changes().forEach(line -> body.add(Ui.text(Text.printable(line))));
    if (yes && proposal.enrols()) {
      body.add(evidence(proposal, vault, services));
      body.add(DevicesSheets.codeField(model));
    }
    body.add(Ui.field(Strings.get("password.here"), new SecretField(model.password)));
    if (yes) {
      body.add(Ui.note(Strings.get("vote.final")));
    }
    sheets.open(
        new Sheet(Strings.get(yes ? "vote.yes.title" : "vote.no.title"))
            .body(body.toArray(Node[]::new))
            .progress(model.progress)
            .primary(
                Strings.get(yes ? "vote.yes.submit" : "vote.no.submit"),
                () -> model.vote(proposal.id(), yes, this::done)),
        model::close);
  }

  private void done() {
    services.notices().show(vault.path(), model.result.get());
    sheets.close();
  }
}
