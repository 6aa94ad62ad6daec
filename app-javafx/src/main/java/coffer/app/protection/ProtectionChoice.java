package coffer.app.protection;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.sgx.Protection;
import coffer.sgx.ProtectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** Which protections work on this computer, and which of them is chosen: at first the best. */
public final class ProtectionChoice {
  /** Why one cannot be had. If it is mendable, the hardware is there. */
  public record Obstacle(Protection protection, String why, boolean mendable) {}

  /** Strongest first; empty until the hardware has answered. */
  public final ObservableList<Protection> available = FXCollections.observableArrayList();

  public final ObservableList<Obstacle> obstacles = FXCollections.observableArrayList();
  public final ObjectProperty<@Nullable Protection> chosen = new SimpleObjectProperty<>();

  public ProtectionChoice(Services services) {
    services.fetch(ProtectionChoice::probe, this::offer);
  }

  /** The choice as it is now. Call the result away from the UI thread: it may ask the hardware. */
  public Supplier<Protection> settle() {
    Protection now = chosen.get();
    return () -> Objects.requireNonNullElseGet(now, Protection::best);
  }

  public static String name(Protection protection) {
    return Strings.get("protection." + protection);
  }

  /** What it stops, and what it does not. */
  public static String explain(Protection protection) {
    return Strings.get("protection." + protection + ".text");
  }

  private static List<Obstacle> probe() {
    List<Obstacle> found = new ArrayList<>();
    for (Protection kind : Protection.offered()) {
      kind.obstacle()
          .map(e -> new Obstacle(kind, e.getMessage(), e.kind() != ProtectionException.Kind.ABSENT))
          .ifPresent(found::add);
    }
    return found;
  }

  private void offer(List<Obstacle> found) {
    List<Protection> working = new ArrayList<>(Protection.offered());
    found.forEach(obstacle -> working.remove(obstacle.protection));
    obstacles.setAll(found);
    available.setAll(working);
    chosen.set(working.isEmpty() ? null : working.getFirst());
  }
}
