package coffer.app.history;

import coffer.app.core.Search;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Worker;
import coffer.app.internal.Form;
import coffer.app.ui.Findings;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.fs.History;
import coffer.internal.PlainNames;
import coffer.mount.Histories;
import coffer.mount.Purges;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicLong;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** The old versions and deleted files of an unlocked vault, newest first, and their quota. */
public final class VersionsModel extends Form {
  private static final double GIGABYTE = 1e9;

  public final Search<History.Version> search = new Search<>(services.worker());
  public final BooleanProperty deletedOnly = new SimpleBooleanProperty();
  public final ObjectProperty<History.@Nullable Listing> listing = new SimpleObjectProperty<>();

  /** What the last change did. */
  public final StringProperty result = new SimpleStringProperty("");

  /** What would take the last restore back. */
  public final ObjectProperty<History.@Nullable Wish> undo = new SimpleObjectProperty<>();

  public final BooleanProperty keeping = new SimpleBooleanProperty();
  public final StringProperty days = new SimpleStringProperty("");
  public final StringProperty gigabytes = new SimpleStringProperty("");

  private final Histories history;
  private final DeviceHome home;
  private final Path folder;

  /** The search starts as {@code words}, such as the path that an alert names. */
  public VersionsModel(VaultModel vault, String words, Services services) {
    super(services);
    home = services.home();
    folder = vault.path();
    history = new Histories(home, folder, Access.WHILE_UNLOCKED);
    search.words.set(words);
    deletedOnly.subscribe((_, _) -> narrow());
    load();
  }

  public void restore(History.Version version) {
    grant(new History.Wish(version.path(), version.number(), null, null), true);
  }

  public void undo() {
    History.Wish wish = undo.get();
    if (wish != null) {
      grant(wish, false);
    }
  }

  public void saveQuota(Runnable done) {
    try {
      int age = Integer.parseInt(days.get().strip());
      long bytes = Math.round(Double.parseDouble(gigabytes.get().replace(',', '.')) * GIGABYTE);
      History.Quota quota = new History.Quota(keeping.get(), age, bytes);
      change(() -> history.setQuota(quota), done);
    } catch (NumberFormatException _) {
      progress.fail(new VaultException(Strings.get("quota.notNumber")));
    }
  }

  public void purge(Runnable done) {
    change(this::purgeAll, done);
  }

  private void purgeAll() throws VaultException {
    if (!(Vault.at(folder, home) instanceof SealedVault sealed)
        || sealed.devices().roster().board() == null) {
      var _ = history.purge("/");
    } else if (!new Purges(sealed, home, Access.WHILE_UNLOCKED).own("/").versions().isEmpty()) {
      throw new VaultException(Strings.get("purge.board"));
    }
  }

  private void change(Worker.Step step, Runnable done) {
    result.set("");
    undo.set(null);
    progress.run(
        step,
        () -> {
          load();
          done.run();
        });
  }

  private void grant(History.Wish wish, boolean undoable) {
    AtomicLong undoAt = new AtomicLong();
    change(
        () -> {
          History.Restored restored = history.restore(wish);
          if (!restored.failures().isEmpty()) {
            throw new VaultException(
                Strings.get("versions.failed", restored.failures().getFirst().problem()));
          }
          undoAt.set(restored.undoAt());
        },
        () -> {
          String file = Findings.shown(wish.path());
          result.set(Strings.get(undoable ? "versions.restored" : "versions.undone", file));
          undo.set(undoable ? new History.Wish(wish.path(), null, undoAt.get(), null) : null);
        });
  }

  private void load() {
    services.worker().fetch(() -> history.list("/"), this::show, progress::fail);
  }

  private void show(History.Listing found) {
    keeping.set(found.quota().on());
    days.set(String.valueOf(found.quota().days()));
    gigabytes.set(
        BigDecimal.valueOf(found.quota().bytes(), 9).stripTrailingZeros().toPlainString());
    listing.set(found);
    narrow();
  }

  private void narrow() {
    History.Listing all = listing.get();
    boolean deleted = deletedOnly.get();
    if (all != null) {
      search.over(
          words -> {
            String wanted = PlainNames.folded(words.strip());
            return all.versions().stream()
                .filter(
                    version ->
                        (version.deleted() || !deleted)
                            && PlainNames.folded(version.path()).contains(wanted))
                .sorted(Comparator.comparingLong(History.Version::until).reversed())
                .toList();
          });
    }
  }
}
