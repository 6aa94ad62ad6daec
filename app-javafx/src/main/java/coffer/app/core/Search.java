package coffer.app.core;

import java.util.List;
import java.util.function.Function;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** A list that narrows as the user types. It can be long, so that happens off the UI thread. */
public final class Search<T> {
  public final StringProperty words = new SimpleStringProperty("");
  public final ObservableList<T> results = FXCollections.observableArrayList();

  private final Worker worker;
  private Function<String, List<T>> finder = _ -> List.of();
  private long asked;

  public Search(Worker worker) {
    this.worker = worker;
    words.subscribe((_, _) -> find());
  }

  public void over(Function<String, List<T>> newFinder) {
    finder = newFinder;
    find();
  }

  private void find() {
    long number = ++asked;
    String text = words.get();
    Function<String, List<T>> now = finder;
    worker.fetch(
        () -> now.apply(text),
        found -> {
          if (number == asked) {
            results.setAll(found);
          }
        },
        Problems::log);
  }
}
