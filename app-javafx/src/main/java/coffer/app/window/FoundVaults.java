package coffer.app.window;

import atlantafx.base.theme.Styles;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import coffer.app.vaults.Discovery;
import coffer.app.vaults.VaultList;
import coffer.app.vaults.VaultModel;
import coffer.mount.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import javafx.beans.binding.Bindings;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** Offers the vaults in synced folders that are not listed. It takes no room if there are none. */
final class FoundVaults extends VBox {
  FoundVaults(VaultList vaults, Services services, Consumer<List<Path>> add) {
    super(8);
    getStyleClass().add("panel");
    Ui.when(Bindings.isNotEmpty(getChildren()), this);
    sceneProperty()
        .subscribe(
            (_, scene) -> {
              if (scene != null) {
                Set<Path> listed =
                    vaults.all.stream().map(VaultModel::path).collect(Collectors.toSet());
                services.fetch(
                    () -> Discovery.find(services.folders(), listed),
                    found -> show(found, services, add));
              }
            });
  }

  private void show(List<Path> found, Services services, Consumer<List<Path>> add) {
    getChildren().clear();
    if (!found.isEmpty()) {
      HBox heading = Ui.row(Ui.text(Strings.get("add.found"), "strong"), Ui.spacer());
      if (found.size() > 1) {
        heading
            .getChildren()
            .add(Ui.styled(Ui.small(Strings.get("add.all"), () -> add.accept(found)), Styles.FLAT));
      }
      getChildren().add(heading);
    }
    for (Path vault : found) {
      String place = Text.printable(services.folders().shorten(vault));
      getChildren()
          .add(
              Ui.row(
                  Icon.LOCKED.node(),
                  Ui.path(place),
                  Ui.spacer(),
                  Ui.action(Strings.get("sidebar.open"), place, () -> add.accept(List.of(vault)))));
    }
  }
}
