package coffer.app.window;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.locate.LocateModel;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.MountStatus;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** A vault's recent warnings, newest first, each under the plain name of its file if it has one. */
final class WarningList extends VBox {
  private static final int SHOWN = 20;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern(Strings.get("warnings.time")).withZone(ZoneId.systemDefault());

  private final Path vault;
  private final Services services;

  WarningList(VaultModel model, Services services, ObservableValue<Boolean> inView) {
    super(8);
    this.vault = model.path();
    this.services = services;
    model
        .state
        .map(_ -> model.status().map(MountStatus::warnings).orElse(null))
        .when(inView)
        .subscribe(this::show);
  }

  private void show(@Nullable List<MountStatus.Warning> warnings) {
    if (warnings == null) {
      return;
    }
    Label title = Ui.text(Strings.get("warnings.title"), "strong");
    getChildren()
        .setAll(
            Ui.row(title, Ui.spacer(), Ui.note(Strings.get("warnings.count", warnings.size()))));
    if (warnings.stream().anyMatch(warning -> !warning.storedPath().isEmpty())) {
      getChildren().add(Ui.note(Strings.get("warnings.advice")));
    }
    warnings.reversed().stream().limit(SHOWN).map(this::row).forEach(getChildren()::add);
  }

  private Node row(MountStatus.Warning warning) {
    VBox text = new VBox(1, Ui.text(warning.problem()));
    if (!warning.storedPath().isEmpty()) {
      Label file = Ui.path(warning.storedPath(), "strong");
      text.getChildren().addFirst(file);
      // If its name is what is damaged, the stored path is all that there is to show.
      services
          .worker()
          .fetch(
              () -> LocateModel.translate(vault, vault.resolve(warning.storedPath()), services),
              plain -> file.setText(plain.replaceFirst("^/(?=.)", "")),
              _ -> {});
    }
    Label time = Ui.note(TIME.format(Instant.parse(warning.time())));
    time.setMinWidth(USE_PREF_SIZE);
    return Ui.styled(Ui.row(Icon.WARNING.node(), Ui.grow(text), time), "trouble");
  }
}
