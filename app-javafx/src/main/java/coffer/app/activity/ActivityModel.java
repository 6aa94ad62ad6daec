package coffer.app.activity;

import coffer.app.core.Gauge;
import coffer.app.core.Search;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.audit.Trail;
import coffer.fs.History;
import coffer.mount.Audits;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** Who changed what in an unlocked sealed vault, newest first. Closing stops the reading. */
public final class ActivityModel extends Form {
  /** The numbers of days that it can go back. Zero is for all. */
  static final List<Integer> PERIODS = List.of(1, 7, 30, 0);

  public final Search<Trail.Event> search = new Search<>(services.worker());

  /** Why the list may be incomplete; empty if it is not. */
  public final StringProperty caveat = new SimpleStringProperty("");

  /** The filters. An empty text lets all through. */
  public final ObjectProperty<String> computer = new SimpleObjectProperty<>("");

  public final ObjectProperty<String> action = new SimpleObjectProperty<>("");
  final ObjectProperty<Integer> days = new SimpleObjectProperty<>(30);
  final ObservableList<String> computers = FXCollections.observableArrayList("");

  private final Audits audits;
  private Gauge gauge = new Gauge(services);
  private @Nullable Trail trail;

  public ActivityModel(VaultModel vault, Services services) {
    super(services);
    audits = new Audits(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    computer.subscribe((_, _) -> narrow());
    action.subscribe((_, _) -> narrow());
    days.subscribe((_, _) -> load());
    load();
  }

  @Override
  public void close() {
    gauge.cancel();
  }

  void load() {
    gauge.cancel();
    Gauge mine = new Gauge(services);
    gauge = mine;
    Long since =
        days.get() == 0 ? null : History.micros(Instant.now().minus(Duration.ofDays(days.get())));
    progress.error.set("");
    progress.busy.set(true);
    services
        .worker()
        .fetch(
            () -> mine.follow(meter -> audits.search(since, null, null, meter)),
            found -> {
              if (!mine.isCancelled()) {
                progress.busy.set(false);
                show(found);
              }
            },
            problem -> {
              if (!mine.isCancelled()) {
                progress.fail(problem);
              }
            });
  }

  private void show(Trail found) {
    trail = found;
    found.devices().stream()
        .filter(one -> one.kind().equals("device"))
        .map(Trail.Device::name)
        .distinct()
        .filter(name -> !computers.contains(name))
        .forEach(computers::add);
    caveat.set(found.faults().isEmpty() ? "" : Strings.get("activity.faults"));
    narrow();
  }

  private void narrow() {
    Trail all = trail;
    String by = computer.get();
    String deed = action.get();
    if (all != null) {
      search.over(
          words ->
              all.search(words).reversed().stream()
                  .filter(
                      event ->
                          (by.isEmpty() || event.deviceName().equals(by))
                              && (deed.isEmpty() || event.action().equals(deed)))
                  .toList());
    }
  }
}
