package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.devices.DevicesModel.Listing;
import coffer.app.internal.Flow;
import coffer.app.key.RecoveryKeySheets;
import coffer.app.key.RosterNotes;
import coffer.app.password.SecretField;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import coffer.sgx.Member;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** A vault's computers and recovery keys, and the forms that approve and revoke. */
public final class DevicesSheets extends Flow<DevicesModel> {
  private static final int SHOWN_REQUESTS = 5;
  private static final DateTimeFormatter DAY =
      DateTimeFormatter.ofPattern(Strings.get("devices.day")).withZone(ZoneId.systemDefault());

  private final VBox rows = new VBox(12);

  private DevicesSheets(VaultModel vault, Services services, Sheets sheets) {
    super(vault, services, sheets, new DevicesModel(vault, services));
    model.listing.subscribe(this::fill);
  }

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    DevicesSheets flow = new DevicesSheets(vault, services, sheets);
    sheets.open(flow.list(), flow.model::close);
    flow.model.load();
  }

  private Sheet list() {
    ObservableValue<Boolean> mayChange = model.listing.map(Listing::mayChange).orElse(false);
    return new Sheet(Strings.get("devices.title", vault.name()))
        .body(
            Ui.when(model.result.isNotEmpty(), Ui.text(model.result, "good")),
            Ui.styled(rows, "panel"),
            Ui.note(Strings.get("devices.text")))
        .progress(model.progress)
        .closeOnly()
        .primary(Strings.get("approve"), () -> turnTo(approval()), mayChange)
        .focusOnMain();
  }

  private void fill(@Nullable Listing listing) {
    rows.getChildren().clear();
    if (listing == null) {
      rows.getChildren().add(Ui.spinner());
      return;
    }
    listing.requests().reversed().stream()
        .limit(SHOWN_REQUESTS)
        .map(DevicesSheets::row)
        .forEach(rows.getChildren()::add);
    listing.roster().members().stream()
        .sorted(
            Comparator.comparing((Member member) -> !member.isActive()).thenComparing(Member::role))
        .map(member -> row(member, listing))
        .forEach(rows.getChildren()::add);
    if (listing.roster().active(Member.Role.RECOVERY_KEY).isEmpty()) {
      rows.getChildren().add(Ui.caution(Strings.get("newKey.lacking")));
    }
  }

  private static Node row(Request request) {
    String detail = Strings.get("devices.waiting", DAY.format(request.time()));
    return Ui.styled(row(Icon.PLUS, Text.printable(request.name()), detail), "trouble");
  }

  private Node row(Member member, Listing listing) {
    boolean isKey = member.role() == Member.Role.RECOVERY_KEY;
    String name = RosterNotes.name(member);
    HBox row = row(isKey ? Icon.KEY : Icon.COMPUTER, name, history(member, listing.roster()));
    if (member.id().equals(listing.self())) {
      Label here = Ui.note(Strings.get("devices.self"));
      here.setMinWidth(Region.USE_PREF_SIZE);
      row.getChildren().add(here);
    } else if (member.isActive() && listing.mayChange()) {
      Button action =
          isKey
              ? Ui.button(
                  Strings.get("devices.replace"),
                  () -> RecoveryKeySheets.open(vault, services, sheets))
              : Ui.button(Strings.get("revoke"), () -> turnTo(revocation(member)));
      action.setAccessibleText(Strings.get("devices.action", action.getText(), name));
      row.getChildren().add(action);
    }
    return member.isActive() ? row : Ui.styled(row, "former");
  }

  private static HBox row(Icon icon, String name, String detail) {
    return Ui.row(icon.node(22), Ui.grow(new VBox(1, Ui.path(name, "strong"), Ui.note(detail))));
  }

  private static String history(Member member, Roster roster) {
    Member.Act act = Objects.requireNonNullElse(member.revoked(), member.added());
    String day = DAY.format(act.time());
    String by = roster.member(act.by()).map(RosterNotes::name).orElse("");
    return switch (member.state()) {
      case ACTIVE ->
          isFounder(member, roster)
              ? Strings.get("devices.founded", day)
              : Strings.get("devices.added", day, by);
      case REVOKED -> Strings.get("devices.revoked", day, by);
      case VOID -> Strings.get("devices.void", by);
    };
  }

  /** The first record is the one act in which a member adds itself. */
  private static boolean isFounder(Member member, Roster roster) {
    return roster
        .member(member.added().by())
        .map(Member::added)
        .equals(Optional.of(member.added()));
  }

  private Sheet approval() {
    TextField code = Ui.styled(Ui.input(model.code), "word");
    code.setPromptText(Strings.get("approve.example"));
    return new Sheet(Strings.get("approve.title"))
        .body(
            Ui.text(Strings.get("approve.text")),
            Ui.field(Strings.get("approve.code"), code),
            passwordField(),
            Ui.note(Strings.get("approve.risk")))
        .progress(model.progress)
        .aside(Ui.button(Strings.get("back"), this::back))
        .primary(Strings.get("approve.submit"), () -> model.approve(this::back));
  }

  private Sheet revocation(Member member) {
    return new Sheet(Strings.get("revoke.title", RosterNotes.name(member)))
        .body(
            Ui.text(Strings.get("revoke.does")),
            Ui.caution(Strings.get("revoke.doesNot")),
            Ui.note(Strings.get("revoke.advice")),
            RosterNotes.beforeNewKey(
                vault.path(), other -> !other.id().equals(member.id()), services),
            passwordField())
        .progress(model.progress)
        .aside(Ui.button(Strings.get("back"), this::back))
        .primary(Strings.get("revoke.submit"), () -> model.revoke(member, this::back));
  }

  private Node passwordField() {
    return Ui.field(Strings.get("password.here"), new SecretField(model.password));
  }

  private void turnTo(Sheet form) {
    model.result.set("");
    sheets.turnTo(form);
  }

  private void back() {
    model.close();
    sheets.turnTo(list());
  }
}
