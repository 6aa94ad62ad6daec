package coffer.app.options;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Choosers;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import javafx.collections.FXCollections;
import javafx.scene.control.ChoiceBox;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;

/** A vault's options. */
public final class OptionsSheet {
  private static final List<Integer> IDLE_MINUTES = List.of(0, 1, 5, 15, 30, 60, 240);

  private OptionsSheet() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    OptionsModel model = new OptionsModel(vault, services);
    boolean unlocked = vault.status().isPresent();
    VBox mountPoint =
        Choosers.folderField(
            Strings.get("options.mountPoint"), model.mountPoint, services.folders());
    mountPoint.setDisable(unlocked);
    Sheet sheet = new Sheet(Strings.get("options.title", vault.name()));
    if (unlocked) {
      sheet.body(Ui.note(Strings.get("options.unlocked")));
    }
    sheet.body(
        new VBox(10, mountPoint, Ui.check(Strings.get("options.readOnly"), model.readOnly)),
        new VBox(
            10,
            Ui.field(Strings.get("options.idle"), idleChoice(model)),
            Ui.check(Strings.get("options.screenLock"), model.onScreenLock),
            Ui.when(model.silentLocker.and(model.onScreenLock), silentLocker()),
            Ui.when(
                model.reportsSleep.map(
                    reported -> reported || vault.settings.get().locks().onSuspend()),
                Ui.check(Strings.get("options.suspend"), model.onSuspend)),
            Ui.when(
                model.blocksHibernation,
                new VBox(
                    2,
                    Ui.check(Strings.get("options.hibernation"), model.allowHibernation),
                    Ui.text(
                        model.allowHibernation.map(
                            allowed ->
                                Strings.get(
                                    allowed
                                        ? "options.hibernation.on"
                                        : "options.hibernation.off")),
                        "note",
                        "small",
                        "indented")))),
        new VBox(
            10,
            Ui.text(Strings.get("options.unlocking"), "field-name"),
            Ui.check(Strings.get("options.atLogin"), model.atLogin),
            model.keepPassword.get()
                ? Ui.check(Strings.get("options.keepPassword"), model.keepPassword)
                : Ui.when(model.hasKeyring, Ui.note(Strings.get("options.noPassword")))));
    sheets.open(
        sheet
            .progress(model.progress)
            .primary(Strings.get("options.save"), () -> model.save(sheets::close)));
  }

  private static ChoiceBox<Integer> idleChoice(OptionsModel model) {
    SortedSet<Integer> minutes = new TreeSet<>(IDLE_MINUTES);
    minutes.add(model.idleMinutes.get());
    return Ui.choice(
        Strings.get("options.idle"),
        FXCollections.observableArrayList(minutes),
        model.idleMinutes,
        OptionsModel::describe);
  }

  private static VBox silentLocker() {
    TextField command = Ui.styled(new TextField("coffer unmount --all"), "word");
    command.setEditable(false);
    command.setAccessibleText(Strings.get("options.silentLocker.command"));
    return new VBox(6, Ui.caution(Strings.get("options.silentLocker.how")), command);
  }
}
