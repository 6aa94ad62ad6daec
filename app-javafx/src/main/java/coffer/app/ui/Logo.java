package coffer.app.ui;

import coffer.app.core.Xml;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import javafx.geometry.Rectangle2D;
import javafx.scene.Group;
import javafx.scene.Node;
import javafx.scene.SnapshotParameters;
import javafx.scene.image.Image;
import javafx.scene.image.PixelFormat;
import javafx.scene.paint.Color;
import javafx.scene.shape.SVGPath;
import javafx.scene.transform.Scale;
import org.w3c.dom.Element;

/** The app's icon at any size, drawn from coffer.svg, which holds nothing but filled paths. */
public final class Logo {
  private static final double GRID = 128;

  private Logo() {}

  public static Node node(double size) {
    Group drawing = new Group();
    try (InputStream svg = Logo.class.getResourceAsStream("/coffer/app/coffer.svg")) {
      for (Element element : Xml.children(Objects.requireNonNull(svg), "path")) {
        SVGPath path = new SVGPath();
        path.setContent(element.getAttribute("d"));
        path.setFill(Color.web(element.getAttribute("fill")));
        drawing.getChildren().add(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    drawing.getTransforms().add(new Scale(size / GRID, size / GRID));
    return Icon.square(drawing, size);
  }

  public static Image image(int size) {
    SnapshotParameters parameters = new SnapshotParameters();
    parameters.setFill(Color.TRANSPARENT);
    parameters.setViewport(new Rectangle2D(0, 0, size, size));
    return node(size).snapshot(parameters, null);
  }

  /** In ARGB, row by row. */
  public static int[] pixmap(int size) {
    int[] pixels = new int[size * size];
    image(size)
        .getPixelReader()
        .getPixels(0, 0, size, size, PixelFormat.getIntArgbInstance(), pixels, 0, size);
    return pixels;
  }
}
