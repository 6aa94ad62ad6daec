package coffer.app.ui;

import coffer.app.core.Search;
import coffer.app.core.Strings;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.function.Function;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** A search field over its results, each of two lines and a time. */
public final class SearchList<T> extends VBox {
  /** What one result shows. */
  public record Line(String title, String detail, Instant time) {}

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern(Strings.get("search.time")).withZone(ZoneId.systemDefault());

  public final ListView<T> list;

  /** {@code nothing} shows in place of an empty list. */
  public SearchList(
      Search<T> search,
      String name,
      Function<T, Line> line,
      ObservableValue<String> nothing,
      Node... beside) {
    super(10);
    TextField words = Ui.styled(Ui.input(search.words), Sheet.KEEPS_ENTER);
    list = Ui.styled(new ListView<>(search.results), "results");
    list.setAccessibleText(name);
    list.setPlaceholder(Ui.text(nothing, "note", "lead"));
    list.setCellFactory(_ -> new Row<>(line));
    getChildren().addAll(Ui.field(Strings.get("search"), words, beside), list);
  }

  private static final class Row<T> extends ListCell<T> {
    private final Function<T, Line> spell;

    Row(Function<T, Line> spell) {
      this.spell = spell;
      setPrefWidth(0); // As wide as the list, however long the name.
    }

    @Override
    protected void updateItem(@Nullable T item, boolean empty) {
      super.updateItem(item, empty);
      setGraphic(null);
      setAccessibleText(null);
      if (item != null) {
        Line line = spell.apply(item);
        Label time = Ui.styled(new Label(TIME.format(line.time)), "note");
        time.setMinWidth(USE_PREF_SIZE);
        VBox text = new VBox(1, Ui.path(line.title, "strong"), Ui.path(line.detail, "note"));
        text.setAlignment(Pos.CENTER_LEFT);
        setGraphic(Ui.row(Ui.grow(text), time));
        setAccessibleText(String.join(", ", line.title, line.detail, time.getText()));
      }
    }
  }
}
