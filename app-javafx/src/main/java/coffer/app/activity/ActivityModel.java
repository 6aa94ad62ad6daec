package coffer.app.activity;

import coffer.app.core.Gauge;
import coffer.app.core.Search;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.audit.Trail;
import coffer.mount.Audits;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Who changed what in an unlocked sealed vault, newest first. Closing stops the reading. */
public final class ActivityModel extends Form {
  public final Search<Trail.Event> search = new Search<>(services.worker());

  /** Why the list may be incomplete; empty if it is not. */
  public final StringProperty caveat = new SimpleStringProperty("");

  private final Gauge gauge = new Gauge(services.worker());

  public ActivityModel(VaultModel vault, Services services) {
    super(services);
    Audits audits = new Audits(services.home(), vault.path(), Access.WHILE_UNLOCKED);
    progress.fetch(() -> gauge.follow(meter -> audits.trail(false, meter)), this::show);
  }

  @Override
  public void close() {
    gauge.cancel();
  }

  private void show(Trail trail) {
    search.over(words -> trail.search(words).reversed());
    caveat.set(
        !trail.faults().isEmpty()
            ? Strings.get("activity.faults")
            : trail.limits().isEmpty() ? "" : Strings.get("activity.limits"));
  }
}
