package coffer.app.lock;

import atlantafx.base.theme.Styles;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.BusyPrograms;
import java.util.List;
import java.util.function.Consumer;
import javafx.scene.control.Button;
import javafx.scene.layout.VBox;

/** Locking as the user sees it: a busy vault brings up a choice, and is never forced unasked. */
public final class LockFlow {
  private static final int HOLDERS_SHOWN = 8;

  private final Services services;
  private final Sheets sheets;
  private final Runnable showWindow;

  public LockFlow(Services services, Sheets sheets, Runnable showWindow) {
    this.services = services;
    this.sheets = sheets;
    this.showWindow = showWindow;
  }

  /**
   * Locks one after another, and runs {@code done} only if all were locked with nothing left to
   * upload.
   */
  public void lock(List<VaultModel> vaults, Runnable done) {
    if (vaults.isEmpty()) {
      done.run();
    } else {
      VaultModel first = vaults.getFirst();
      List<VaultModel> rest = vaults.subList(1, vaults.size());
      first.whenSettled(
          () -> attempt(first, false, unsent -> lock(rest, unsent ? showWindow : done)));
    }
  }

  private void attempt(VaultModel vault, boolean force, Consumer<Boolean> done) {
    LockModel.lock(
        vault,
        force,
        services,
        outcome -> {
          switch (outcome) {
            case LockModel.Outcome.Done(var unsent) -> done.accept(unsent);
            case LockModel.Outcome.Busy(var holders) -> ask(vault, holders, done);
            case LockModel.Outcome.Failed(var why) -> {
              services.notices().show(Strings.get("lock.failed", vault.name(), why));
              showWindow.run();
            }
          }
        });
  }

  private void ask(VaultModel vault, List<BusyPrograms.Holder> holders, Consumer<Boolean> done) {
    showWindow.run();
    if (sheets.isOpen()) { // Asked from the tray, while a form is being filled in.
      services.notices().show(vault.path(), LockModel.summary(vault, holders));
      return;
    }
    VBox list = Ui.styled(new VBox(6), "well");
    List<String> files = LockModel.files(holders);
    files.stream().limit(HOLDERS_SHOWN).forEach(holder -> list.getChildren().add(Ui.text(holder)));
    if (files.size() > HOLDERS_SHOWN) {
      list.getChildren().add(Ui.note(Strings.get("busy.more", files.size() - HOLDERS_SHOWN)));
    } else if (holders.isEmpty()) {
      list.getChildren().add(Ui.text(LockModel.names(holders)));
    }
    Button force =
        Ui.button(Strings.get("busy.force"), sheets.closing(() -> attempt(vault, true, done)));
    sheets.open(
        new Sheet(Strings.get("busy.title", vault.name()))
            .body(Ui.text(Strings.get("busy.text")), list, Ui.note(Strings.get("busy.risk")))
            .aside(Ui.styled(force, Styles.DANGER, Styles.BUTTON_OUTLINED))
            .primary(Strings.get("busy.retry"), sheets.closing(() -> attempt(vault, false, done))));
    sheets.closeWhen(vault.locked());
  }
}
