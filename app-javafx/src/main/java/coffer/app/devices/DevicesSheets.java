package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.internal.Flow;
import coffer.app.key.RosterNotes;
import coffer.app.password.SecretField;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Concern;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import coffer.sgx.Member;
import javafx.beans.property.SimpleObjectProperty;
import javafx.scene.Node;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;

/** The forms that approve and revoke a computer. */
public final class DevicesSheets extends Flow<DevicesModel> {
  private DevicesSheets(VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new DevicesModel(vault, services));
  }

  /** The members, for a vault whose page has no tabs. */
  public static void open(VaultModel vault, Services services, Sheets sheets) {
    sheets.open(
        new Sheet(Strings.get("devices.title", vault.name()))
            .body(new MemberList(vault, new SimpleObjectProperty<>(), services, sheets))
            .closeOnly()
            .focusOnMain());
  }

  /** A request, with the two answers to it. */
  public static Node request(
      Concern.Joining request, VaultModel vault, Services services, Sheets sheets) {
    String name = Text.printable(request.name());
    VBox text =
        new VBox(
            1,
            Ui.path(Strings.get("devices.asks", name), "strong"),
            Ui.note(Strings.get("devices.waiting", Words.time(request.time()))),
            EvidenceNote.ofRequest(request.code(), vault.path(), services));
    text.setMinWidth(0);
    return Ui.styled(
        Ui.row(
            Icon.COMPUTER.node(),
            Ui.grow(text),
            Ui.action(Strings.get("approve"), name, () -> approve(vault, services, sheets)),
            Ui.action(
                Strings.get("devices.decline"),
                name,
                () -> new DevicesModel(vault, services).decline(request.code()))),
        "trouble");
  }

  static void approve(VaultModel vault, Services services, Sheets sheets) {
    DevicesSheets flow = new DevicesSheets(vault, services, sheets);
    sheets.open(flow.approval(), flow.model::close);
  }

  static void revoke(
      Member member, String name, VaultModel vault, Services services, Sheets sheets) {
    DevicesSheets flow = new DevicesSheets(vault, services, sheets);
    sheets.open(flow.revocation(member, name), flow.model::close);
  }

  private Sheet approval() {

    return new Sheet(Strings.get("approve.title"))
        .body(
            Ui.text(Strings.get("approve.text")),
            codeField(model),
            passwordField(),
            Ui.note(Strings.get("approve.risk")))
        .progress(model.progress)
        .primary(Strings.get("approve.submit"), () -> model.approve(this::done));
  }

  private Sheet revocation(Member member, String name) {
    return new Sheet(Strings.get("revoke.title", name))
        .body(
            Ui.text(Strings.get("revoke.does")),
            Ui.caution(Strings.get("revoke.doesNot")),
            Ui.note(Strings.get("revoke.advice")),
            RosterNotes.beforeNewKey(
                vault.path(), other -> !other.id().equals(member.id()), services),
            passwordField())
        .progress(model.progress)
        .primary(Strings.get("revoke.submit"), () -> model.revoke(member, this::done));
  }

  static Node codeField(DevicesModel model) {
    TextField code = Ui.styled(Ui.input(model.code), "word");
    code.setPromptText(Strings.get("approve.example"));
    return Ui.field(Strings.get("approve.code"), code);
  }

  private Node passwordField() {
    return Ui.field(Strings.get("password.here"), new SecretField(model.password));
  }

  private void done() {
    services.notices().show(vault.path(), model.result.get());
    sheets.close();
  }
}
