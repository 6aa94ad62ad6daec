package coffer.app.history;

import coffer.app.core.Gauge;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.VaultForm;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.mount.Histories;
import coffer.mount.MountStatus;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** Works out a restore, shows it, and carries it out. Closing stops it between two files. */
final class RestoreModel extends VaultForm {
  /** The stages, in order. */
  public enum Stage {
    PLANNING,
    PREVIEW,
    RUNNING,
    DONE
  }

  // A restore goes past the kernel, which for this long still shows what it last saw.
  static final Duration KERNEL_MEMORY = Duration.ofMillis(1050);

  public final ObjectProperty<Stage> stage = new SimpleObjectProperty<>(Stage.PLANNING);

  /** What will happen and, once it is done, what has failed. */
  public final ObservableList<Restoration.Step> steps = FXCollections.observableArrayList();

  public final Gauge gauge = new Gauge(services);
  private volatile boolean hasRoom;
  private @Nullable Restoration planned;
  private Restoration.@Nullable Result result;

  public RestoreModel(VaultModel vault, Restoration.Recipe recipe, Services services) {
    super(vault, services);
    Histories history = new Histories(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    progress.attempt(
        () -> {
          Path mount = vault.shown("");
          progress.fetch(
              () ->
                  gauge.follow(
                      meter -> {
                        Restoration restoration =
                            new Restoration(history, mount, services.home(), meter);
                        recipe.fill(restoration);
                        restoration.steps.sort(Comparator.comparing(Restoration.Step::effect));
                        hasRoom = restoration.hasRoom();
                        return restoration;
                      }),
              restoration -> {
                planned = restoration;
                steps.setAll(restoration.steps);
                turnTo(Stage.PREVIEW);
              });
        });
  }

  public boolean changesAnything() {
    return planned != null && planned.changesAnything();
  }

  /** What the preview comes to, in a sentence or two. */
  public String summary() {
    List<String> parts = new ArrayList<>();
    for (Restoration.Effect effect : Restoration.Effect.values()) {
      long count = steps.stream().filter(step -> step.effect() == effect).count();
      if (count > 0) {
        parts.addFirst(
            switch (effect) {
              case WRITTEN -> Strings.get("restore.willWrite", count);
              case REPLACED -> Strings.get("restore.willReplace", count);
              case MOVED -> Strings.get("restore.willMove", count);
              case REMOVED -> Strings.get("restore.willRemove", count);
              case FAILS -> Strings.get("restore.willFail", count);
            });
      }
    }
    return parts.isEmpty() ? Strings.get("restore.nothing") : String.join(" ", parts);
  }

  boolean hasRoom() {
    return hasRoom;
  }

  String note() {
    return Objects.requireNonNull(planned).note;
  }

  Restoration.Result result() {
    return Objects.requireNonNull(result);
  }

  public void run() {
    Restoration restoration = Objects.requireNonNull(planned);
    turnTo(Stage.RUNNING);
    change(
        () -> {
          Restoration.Result done = gauge.follow(restoration::run);
          Uninterruptibles.sleepUninterruptibly(KERNEL_MEMORY);
          return done;
        },
        done -> {
          result = done;
          steps.setAll(done.failures());
          if (done.failures().isEmpty()) {
            endTrouble(restoration);
          }
          vault.refresh();
          turnTo(Stage.DONE);
        },
        _ -> {});
  }

  @Override
  public void close() {
    gauge.cancel();
    if (stage.get() == Stage.RUNNING) {
      notice(Strings.get("restore.cancelled"));
    }
  }

  /** A damaged file that is only moved stays damaged. */
  private void endTrouble(Restoration restoration) {
    Set<String> replaced =
        restoration.steps.stream()
            .filter(
                step ->
                    step.effect() != Restoration.Effect.FAILS
                        && step.effect() != Restoration.Effect.MOVED)
            .map(Restoration.Step::path)
            .collect(Collectors.toSet());
    vault.safety.end(
        vault.status().map(MountStatus::warnings).orElse(List.of()).stream()
            .filter(warning -> !warning.conflict() && replaced.contains(warning.path()))
            .toList());
    vault.safety.mended(
        item ->
            replaced.contains(item.path())
                && (item.kind().equals("damaged-file") || item.alert().isPresent()));
  }

  private void turnTo(Stage next) {
    if (!gauge.isCancelled()) {
      stage.set(next);
    }
  }
}
