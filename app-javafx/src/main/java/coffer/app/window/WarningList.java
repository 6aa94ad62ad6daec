package coffer.app.window;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.health.HealthSheets;
import coffer.app.locate.LocateModel;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.mount.MountStatus;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
  private final Node check;

  WarningList(VaultMenu menu, ObservableValue<Boolean> inView) {
    super(8);
    VaultModel model = menu.vault();
    check = Ui.button(Strings.get("health"), menu.opening(HealthSheets::open));
    vault = model.path();
    services = menu.services();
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
    if (warnings.stream().anyMatch(seen -> !seen.conflict() && !seen.storedPath().isEmpty())) {
      getChildren().add(Ui.row(Ui.grow(Ui.note(Strings.get("warnings.advice"))), check));
    }
    Set<String> files = new HashSet<>(); // Each read of a damaged file warns anew.
    warnings.reversed().stream()
        .filter(seen -> seen.storedPath().isEmpty() || files.add(seen.storedPath()))
        .limit(SHOWN)
        .map(this::row)
        .forEach(getChildren()::add);
  }

  private Node row(MountStatus.Warning warning) {
    VBox text = new VBox(1, Ui.text(Strings.capitalized(warning.problem())));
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
    Icon icon = warning.conflict() ? Icon.COPY : Icon.WARNING;
    return Ui.styled(Ui.row(icon.node(), Ui.grow(text), time), "trouble");
  }
}
