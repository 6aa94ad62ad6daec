package coffer.app.ui;

import atlantafx.base.theme.Styles;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.mount.Text;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javafx.animation.Animation;
import javafx.animation.KeyFrame;
import javafx.animation.Timeline;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.StringProperty;
import javafx.beans.value.ObservableValue;
import javafx.collections.ObservableList;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.control.Button;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ChoiceBox;
import javafx.scene.control.Control;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.Labeled;
import javafx.scene.control.MenuItem;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.ProgressIndicator;
import javafx.scene.control.RadioButton;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import javafx.scene.input.Clipboard;
import javafx.scene.input.DataFormat;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.stage.Window;
import javafx.util.StringConverter;
import org.jspecify.annotations.Nullable;

/** The app's plain widgets, made alike everywhere. */
public final class Ui {
  /** A control that brings a button of its own to stand beside it. */
  public interface Accompanied {
    Node companion();
  }

  private Ui() {}

  /** For words that only some readers need. It is closed at first. */
  public static VBox details(Node content) {
    BooleanProperty open = new SimpleBooleanProperty();
    Hyperlink toggle = styled(link("", () -> open.set(!open.get())), "small", Sheet.KEEPS_ENTER);
    toggle.textProperty().bind(open.map(is -> Strings.get(is ? "details.hide" : "details.show")));
    return new VBox(4, toggle, when(open, content));
  }

  public static VBox details(String text) {
    return details(note(text));
  }

  /** Whether a node is in a window that shows. */
  public static ObservableValue<Boolean> inView(Node node) {
    return node.sceneProperty()
        .flatMap(Scene::windowProperty)
        .flatMap(Window::showingProperty)
        .orElse(false);
  }

  /** Runs an action when a node comes into view, and every second while it stays there. */
  public static void whileInView(Node node, Runnable action) {
    Timeline ticks = new Timeline(new KeyFrame(javafx.util.Duration.seconds(1), _ -> action.run()));
    ticks.setCycleCount(Animation.INDEFINITE);
    inView(node)
        .subscribe(
            showing -> {
              if (showing) {
                action.run();
                ticks.play();
              } else {
                ticks.stop();
              }
            });
  }

  public static Button small(String text, Runnable action) {
    return styled(button(text, action), Styles.SMALL);
  }

  /** For a row of a list, where several buttons have one text: a screen reader adds the subject. */
  public static Button action(String text, String subject, Runnable action) {
    Button button = small(text, action);
    button.setAccessibleText(Strings.get("devices.action", text, subject));
    return button;
  }

  /** A note that is never shortened. */
  public static Label aside(String text) {
    Label label = styled(new Label(text), "note");
    label.setMinWidth(Region.USE_PREF_SIZE);
    return label;
  }

  /** A field for a search, which shows its name while it is empty. */
  public static TextField search(String name, StringProperty words) {
    TextField field = styled(input(words), Sheet.KEEPS_ENTER);
    field.setPromptText(name);
    field.setAccessibleText(name);
    return field;
  }

  public static <T> ChoiceBox<T> choice(
      String name, ObservableList<T> all, ObjectProperty<T> chosen, Function<T, String> spell) {
    ChoiceBox<T> box = new ChoiceBox<>(all);
    box.setConverter(spelling(spell));
    box.valueProperty().bindBidirectional(chosen);
    box.setAccessibleText(name);
    return box;
  }

  public static <T extends Node> T styled(T node, String... classes) {
    node.getStyleClass().addAll(classes);
    return node;
  }

  /** Text that wraps rather than being cut. */
  public static Label text(String text, String... classes) {
    Label label = styled(new Label(text), classes);
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    return label;
  }

  public static Label text(ObservableValue<String> text, String... classes) {
    Label label = text("", classes);
    label.textProperty().bind(text);
    return label;
  }

  public static Label note(String text) {
    return text(text, "note");
  }

  /** What the user should know before going on. */
  public static Node caution(String text) {
    return styled(row(Icon.WARNING.node(), grow(text(text))), "caution", "trouble");
  }

  /** How long work turned out. */
  public static Node verdict(boolean good, String headline, String detail) {
    Node badge = badge(good ? Icon.DONE : Icon.WARNING, 22, good ? "open" : "trouble");
    return row(badge, grow(new VBox(2, text(headline, "strong"), note(detail))));
  }

  public static Node badge(Icon icon, double size, String tone) {
    StackPane badge = styled(new StackPane(icon.node(size)), "badge", tone);
    badge.setMinSize(size * 1.9, size * 1.9);
    badge.setMaxSize(size * 1.9, size * 1.9);
    return badge;
  }

  /** A path on one line, shortened in the middle if need be. */
  public static Label path(String text, String... classes) {
    Label label = styled(new Label(Text.printable(text)), classes);
    label.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
    return label;
  }

  /** Takes no room while the message is empty. */
  public static Node error(ObservableValue<String> message) {
    Label label = text(message.map(Words::withoutJargon), "error");
    label.setMaxWidth(Double.MAX_VALUE);
    Node whole =
        when(
            message.map(text -> !Words.withoutJargon(text).equals(text)),
            details(text(message, "note")));
    return when(message.map(text -> !text.isEmpty()), new VBox(4, label, whole));
  }

  public static Button button(String text, Runnable action) {
    Button button = new Button(text);
    button.setMnemonicParsing(false);
    button.setMinWidth(Region.USE_PREF_SIZE);
    button.setOnAction(_ -> action.run());
    return button;
  }

  public static Button button(Icon icon, String text, Runnable action) {
    Button button = button(text, action);
    button.setGraphic(icon.node());
    return button;
  }

  public static Button primary(String text, Runnable action) {
    return styled(button(text, action), Styles.ACCENT);
  }

  /** Shows only its icon; the text is for the tooltip and for screen readers. */
  public static <T extends Labeled> T iconOnly(T control, Icon icon, String text) {
    control.setGraphic(icon.node());
    control.setAccessibleText(text);
    control.setTooltip(new Tooltip(text));
    control.setMinWidth(Region.USE_PREF_SIZE);
    return styled(control, Styles.FLAT, "icon-only");
  }

  public static Hyperlink link(String text, Runnable action) {
    Hyperlink link = new Hyperlink(text);
    link.setOnAction(_ -> action.run());
    return link;
  }

  public static MenuItem item(String text, Runnable action) {
    MenuItem item = new MenuItem(text);
    item.setMnemonicParsing(false);
    item.setOnAction(_ -> action.run());
    return item;
  }

  public static CheckBox check(String text, BooleanProperty value) {
    CheckBox box = new CheckBox(text);
    box.selectedProperty().bindBidirectional(value);
    return box;
  }

  public static TextField input(StringProperty value) {
    TextField input = new TextField();
    input.textProperty().bindBidirectional(value);
    return input;
  }

  /** A control under its label, with buttons beside it. */
  public static VBox field(String name, Control control, Node... beside) {
    Label label = styled(new Label(name), "field-name");
    label.setLabelFor(control);
    control.setAccessibleText(name);
    control.setMaxWidth(Double.MAX_VALUE);
    HBox line = row(grow(control));
    if (control instanceof Accompanied accompanied) {
      line.setSpacing(4);
      line.getChildren().add(accompanied.companion());
    }
    line.getChildren().addAll(beside);
    return new VBox(6, label, line);
  }

  public static HBox row(Node... nodes) {
    HBox row = new HBox(10, nodes);
    row.setAlignment(Pos.CENTER_LEFT);
    return row;
  }

  public static <T extends Node> T grow(T node) {
    HBox.setHgrow(node, Priority.ALWAYS);
    VBox.setVgrow(node, Priority.ALWAYS);
    return node;
  }

  public static void copy(String text) {
    Clipboard.getSystemClipboard().setContent(Map.of(DataFormat.PLAIN_TEXT, text));
  }

  public static Region spacer() {
    return grow(new Region());
  }

  public static ScrollPane scrolling(Region content) {
    ScrollPane pane = new ScrollPane(content);
    pane.setFitToWidth(true);
    pane.setHbarPolicy(ScrollPane.ScrollBarPolicy.NEVER);
    return pane;
  }

  public static Node spinner() {
    ProgressIndicator spinner = new ProgressIndicator();
    spinner.setPrefSize(20, 20);
    spinner.setAccessibleText(Strings.get("working"));
    return spinner;
  }

  /** The node, shown and taking room only while the condition holds. */
  public static <T extends Node> T when(ObservableValue<Boolean> condition, T node) {
    node.visibleProperty().bind(condition);
    node.managedProperty().bind(node.visibleProperty());
    return node;
  }

  /** For choices and axes, which only show their values. */
  public static <T> StringConverter<T> spelling(Function<T, String> spell) {
    return new StringConverter<>() {
      @Override
      public String toString(@Nullable T value) {
        return value == null ? "" : spell.apply(value);
      }

      @Override
      public T fromString(String text) {
        throw new UnsupportedOperationException();
      }
    };
  }

  /** The first control under a node that the keyboard can reach. */
  public static Optional<Node> firstControl(Node node) {
    if (!node.isVisible() || node.isDisabled()) {
      return Optional.empty();
    }
    if (node instanceof RadioButton option && !option.isSelected()) {
      return Optional.empty();
    }
    if (node instanceof Control && node.isFocusTraversable()) {
      return Optional.of(node);
    }
    return node instanceof Pane pane
        ? pane.getChildren().stream().flatMap(child -> firstControl(child).stream()).findFirst()
        : Optional.empty();
  }
}
