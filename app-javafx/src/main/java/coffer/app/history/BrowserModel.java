package coffer.app.history;

import coffer.app.core.Gauge;
import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.internal.VaultForm;
import coffer.app.ui.Findings;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.mount.Contents;
import coffer.mount.Histories;
import coffer.mount.PlainPaths;
import coffer.mount.RecentChanges;
import coffer.mount.Snapshots;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** An unlocked vault as it is now, or was at some moment. Used on the UI thread only. */
final class BrowserModel extends VaultForm {
  /** A folder or, with {@code versions}, the old versions of a file. */
  public record Place(String path, boolean versions) {}

  private record Loaded(Overlay overlay, List<Entry> rows) {}

  /** Newest first. */
  public final ObservableList<When> moments = FXCollections.observableArrayList(When.NOW);

  public final ObjectProperty<When> when = new SimpleObjectProperty<>(When.NOW);
  public final ObjectProperty<Place> place = new SimpleObjectProperty<>(new Place("/", false));
  public final StringProperty words = new SimpleStringProperty("");
  public final ObservableList<Entry> rows = FXCollections.observableArrayList();

  /** Whether the old versions have been read. In a large vault the present files show sooner. */
  final BooleanProperty knowsVersions = new SimpleBooleanProperty();

  private final Poll<List<History.Version>> versionList;
  private final Recent recent;
  private final Histories history;
  private final Snapshots snapshots;
  private final Set<When> typed = new HashSet<>();
  private List<When> named = List.of();
  private List<History.Version> versions = List.of();
  private @Nullable Overlay overlay;
  private Gauge gauge = new Gauge(services);
  private List<Object> shown = List.of();
  private boolean loading;
  private boolean outdated;

  public BrowserModel(VaultModel vault, Recent recent, Services services) {
    super(vault, services);
    this.recent = recent;
    history = new Histories(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    snapshots = new Snapshots(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    versionList =
        new Poll<>(
            services.worker(),
            Duration.ZERO,
            0,
            () -> () -> history.list("/").versions(),
            this::take,
            problem -> {
              knowsVersions.set(true);
              progress.fail(problem);
            });
    when.subscribe((_, _) -> reload());
    place.subscribe((_, _) -> load());
    words.subscribe((_, _) -> load());
    recent.changes.subscribe(_ -> listMoments());
  }

  /** Reads the snapshots and the files again. */
  public void refresh() {
    if (vault.kind.get().isSealed()) {
      services
          .worker()
          .fetch(
              snapshots::list,
              found -> {
                named = found.stream().map(When::of).toList();
                listMoments();
              },
              progress::fail);
    }
    versionList.now();
    if (!knowsVersions.get()) {
      reload();
    }
  }

  public void goTo(When moment) {
    typed.add(moment);
    listMoments();
    when.set(moment);
  }

  /** One moment back for 1, and forward for -1. */
  public void step(int back) {
    when.set(
        moments.get(Math.clamp(moments.indexOf(when.get()) + (long) back, 0, moments.size() - 1)));
  }

  public void enter(Entry entry) {
    words.set("");
    place.set(new Place(entry.path(), !entry.folder()));
  }

  public void up() {
    place.set(new Place(Names.parent(place.get().path()), false));
  }

  /** What is chosen or, if nothing is, the whole of an earlier moment's folder. */
  public List<History.Wish> wishes(List<Entry> chosen) {
    if (chosen.isEmpty()) {
      return when.get().isNow() || place.get().versions || !words.get().isBlank()
          ? List.of()
          : List.of(when.get().wish(place.get().path));
    }
    if (place.get().versions && chosen.size() > 1) {
      return List.of();
    }
    Set<String> folders =
        chosen.stream()
            .filter(row -> row.folder() && row.wish() != null)
            .map(Entry::path)
            .collect(Collectors.toSet());
    return chosen.stream()
        .filter(
            row ->
                Stream.iterate(Names.parent(row.path()), above -> !above.equals("/"), Names::parent)
                    .noneMatch(folders::contains))
        .flatMap(row -> Stream.ofNullable(row.wish()))
        .toList();
  }

  /** What a copy's name says of its age. */
  String remark(List<Entry> chosen) {
    long time =
        when.get().isNow() || place.get().versions
            ? chosen.stream().mapToLong(Entry::time).max().orElse(0)
            : when.get().time();
    return time == 0
        ? Strings.get("history.restoredCopy")
        : Words.timeInName(History.instant(time));
  }

  /** An old version becomes a copy in the vault first: no plain file is written outside it. */
  public void open(Entry entry) {
    String remark = remark(List.of(entry));
    progress.attempt(
        () -> {
          Path mount = vault.shown("");
          progress.run(
              () -> {
                String path = entry.path();
                if (entry.wish() instanceof History.Wish wish) {
                  History.Wish copy = Recipes.asCopy(wish, remark, mount, new HashSet<>());
                  for (History.Failure failure : history.restore(copy).failures()) {
                    throw new VaultException(Strings.get("versions.failed", failure.problem()));
                  }
                  path = Objects.requireNonNull(copy.to());
                  Uninterruptibles.sleepUninterruptibly(RestoreModel.KERNEL_MEMORY);
                  services
                      .notices()
                      .showBriefly(
                          vault.path(), Strings.get("history.opened", Findings.shown(path)));
                }
                services.fileManager().open(PlainPaths.parse(mount + path));
              },
              () -> {});
        });
  }

  /** Ends a search, or a look at a moment, that is taking long. */
  public void cancel() {
    gauge.cancel();
  }

  private void listMoments() {
    Set<When> all = new HashSet<>(typed);
    all.addAll(named);
    all.add(When.NOW);
    if (when.get().snapshot() == null) {
      all.add(when.get());
    }
    if (recent.changes.get() instanceof RecentChanges changes) {
      changes.groups().forEach(group -> all.add(When.before(group)));
    }
    if (!all.contains(when.get())) {
      when.set(When.NOW);
    }
    // One by one, so that the choice stays what it is.
    moments.retainAll(all);
    for (When moment : all) {
      if (!moments.contains(moment)) {
        moments.add(
            (int) moments.stream().filter(other -> other.time() >= moment.time()).count(), moment);
      }
    }
  }

  private void take(List<History.Version> found) {
    versions = found;
    knowsVersions.set(true);
    reload();
  }

  private void reload() {
    overlay = null;
    load();
  }

  /** One at a time: the vault's process takes only a few jobs. */
  private void load() {
    outdated = loading;
    gauge.cancel();
    if (loading) {
      return;
    }
    loading = true;
    Gauge mine = new Gauge(services);
    gauge = mine;
    Overlay known = overlay;
    List<History.Version> old = versions;
    When moment = when.get();
    Place at = place.get();
    String search = words.get();
    boolean sealed = vault.kind.get().isSealed();
    Contents contents = new Contents(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    progress.error.set("");
    List<Object> view = List.of(moment, at, search);
    if (!view.equals(shown)) { // A mere refresh must not take the buttons from under the pointer.
      shown = List.of();
      progress.busy.set(true);
    }
    services
        .worker()
        .fetch(
            () ->
                mine.follow(
                    meter -> {
                      Overlay over = known != null ? known : overlayAt(moment, sealed, old, meter);
                      return new Loaded(
                          over,
                          at.versions
                              ? over.versionsOf(at.path)
                              : over.over(contents.list(at.path, search, meter), at.path, search));
                    }),
            loaded ->
                end(
                    () -> {
                      overlay = loaded.overlay;
                      shown = view;
                      progress.busy.set(false);
                      if (!rows.equals(loaded.rows)) {
                        rows.setAll(loaded.rows);
                      }
                    }),
            problem ->
                end(
                    () -> {
                      if (!mine.isCancelled() || !view.equals(shown)) {
                        rows.clear();
                        shown = List.of();
                        progress.fail(problem);
                      }
                    }));
  }

  private void end(Runnable show) {
    loading = false;
    if (outdated) {
      load();
    } else {
      show.run();
    }
  }

  private Overlay overlayAt(
      When moment, boolean sealed, List<History.Version> versions, Meter meter)
      throws VaultException {
    if (moment.isNow()) {
      return Overlay.ofNow(versions);
    }
    return sealed
        ? Overlay.ofDifferences(
            moment, snapshots.diff(moment.moment(), SharedHistory.Moment.NOW, meter), versions)
        : Overlay.ofPlan(moment, history.plan(moment.wish("/"), meter), versions);
  }
}
