package coffer.app.health;

import coffer.app.core.Services;
import coffer.app.ui.Icon;
import coffer.app.ui.Ui;
import java.nio.file.Path;
import javafx.animation.Animation;
import javafx.animation.KeyFrame;
import javafx.animation.Timeline;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.layout.HBox;
import javafx.stage.Window;
import javafx.util.Duration;

/** Stands on a vault's page for as long as its stored folder holds files that are not encrypted. */
public final class PlainFilesBanner {
  private static final Duration PAUSE = Duration.seconds(3);

  private PlainFilesBanner() {}

  public static Node of(Path vault, Services services) {
    PlainFilesModel model = new PlainFilesModel(vault, services);
    HBox caution = Ui.row(Icon.WARNING.node(), Ui.grow(Ui.text(model.warning)));
    HBox banner = Ui.row(Ui.grow(Ui.styled(caution, "caution", "trouble")));
    Timeline looks = new Timeline(new KeyFrame(PAUSE, _ -> model.refresh()));
    looks.setCycleCount(Animation.INDEFINITE);
    banner
        .sceneProperty()
        .flatMap(Scene::windowProperty)
        .flatMap(Window::showingProperty)
        .orElse(false)
        .subscribe(
            showing -> {
              if (showing) {
                model.refresh();
                looks.play();
              } else {
                looks.stop();
              }
            });
    return Ui.when(model.warning.isNotEmpty(), Ui.styled(banner, "page-body"));
  }
}
