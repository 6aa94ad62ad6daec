package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.app.activity.ActivityModel;
import coffer.app.alerts.AcceptModel;
import coffer.app.convert.ConvertModel;
import coffer.app.health.HealthModel;
import coffer.app.history.VersionsModel;
import coffer.app.locate.LocateModel;
import coffer.app.vaults.Concern;
import coffer.app.vaults.VaultModel;
import coffer.convert.Outcome;
import coffer.fs.Alert;
import coffer.fs.History;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Checking, repairing and converting, and hearing of what calls for them. */
class LongWorkModelsTest extends Windowless {
  @Test
  void troubleIsAnnouncedAsItAppearsAndALockedVaultIsCheckedAndRepaired() throws Exception {
    VaultModel vault = added();
    Path mountPoint = unlock(vault);
    Path note = stored(vault, Files.writeString(mountPoint.resolve("note"), "text"));
    Path scan = stored(vault, Files.write(mountPoint.resolve("scan"), new byte[70_000]));

    Files.copy(note, Path.of(note.toString().replace(".c9r", " (1).c9r")));
    hears(vault, "ls ~/Coffer/Papers", "“Papers” has a sync conflict");
    desktop.sh("truncate -s -1 '" + scan + "'");
    hears(
        vault,
        "cat ~/Coffer/Papers/scan >/dev/null || true",
        "Something in “Papers” cannot be read");
    assertThat(announced).hasSize(2);
    services.mounts().unmount(mountPoint, false);

    try (HealthModel model = new HealthModel(vault, services)) {
      model.start();
      assertThat(outcome(model.progress)).contains("Type the vault’s password");
      assertThat(model.step.get()).isEqualTo(HealthModel.Step.START);
      model.access.password.set(Desktop.PASSWORD);
      model.start();
      assertThat(outcome(model.progress)).isEmpty();
      assertThat(model.health().findings())
          .extracting(item -> item.kind())
          .containsExactly("damaged-file", "conflict-copy");
      assertThat(scan).exists();

      model.step.set(HealthModel.Step.OFFER_REPAIR);
      model.access.password.set(Desktop.PASSWORD);
      model.start();
      assertThat(outcome(model.progress)).isEmpty();
      assertThat(model.health().findings().getFirst().outcome()).contains("/scan (salvaged)");
    }
  }

  @Test
  void anOldVersionIsAnnouncedAndItsAlertEndsWhenItIsAccepted() throws Exception {
    Path folder = desktop.path("home/Dropbox/Papers");
    SealedVault.create(
        folder, services.home(), Protection.SOFTWARE, new Password(Desktop.PASSWORD), _ -> {});
    VaultModel vault = listed(folder);
    Path note = Files.writeString(unlock(vault).resolve("note"), "old");
    desktop.sh(
        "cp '%1$s' old; echo new >%2$s; sync %2$s; cp old new; mv new '%1$s'"
            .formatted(stored(vault, note), note));
    hears(vault, "cat " + note + " || true", "Something in “Papers” is not as you left it");
    assertThat(vault.status().orElseThrow().warnings()).isEmpty();
    Alert alert = vault.status().orElseThrow().alerts().getFirst();

    try (HealthModel model = new HealthModel(vault, services)) {
      model.start();
      assertThat(outcome(model.progress)).isEmpty();
    }
    assertThat(vault.safety.concerns.get()).anyMatch(Concern.CheckFailed.class::isInstance);
    try (AcceptModel model = new AcceptModel(vault, alert.path(), services)) {
      model.submit(() -> {});
      assertThat(outcome(model.progress)).isEmpty();
    }
    until(() -> vault.status().orElseThrow().alerts().isEmpty());
    assertThat(vault.safety.concerns.get()).noneMatch(Concern.CheckFailed.class::isInstance);
    assertThat(note).hasContent("old");

    try (ActivityModel activity = new ActivityModel(vault, services)) {
      activity.search.words.set("NOTE");
      until(() -> !activity.search.results.isEmpty());
      assertThat(activity.search.results).allMatch(event -> "/note".equals(event.path()));
      assertThat(activity.search.results.getFirst().action()).isEqualTo("accept");
    }
  }

  @Test
  void aDeletedFileIsRestoredThatIsUndoneAndTheQuotaIsSet() throws Exception {
    VaultModel vault = added();
    Path note = unlock(vault).resolve("note");
    desktop.sh("cd ~/Coffer/Papers; echo one >note; echo two >note; rm note");
    VersionsModel model = new VersionsModel(vault, "note", services);
    until(() -> model.search.results.size() == 2);
    model.deletedOnly.set(true);
    until(() -> model.search.results.size() == 1);

    model.restore(model.search.results.getFirst());
    assertThat(outcome(model.progress)).isEmpty();
    until(() -> Files.exists(note));
    assertThat(note).hasContent("two");
    model.undo();
    assertThat(outcome(model.progress)).isEmpty();
    until(() -> Files.notExists(note) && model.search.results.size() == 1);

    model.days.set("a week");
    model.saveQuota(() -> {});
    assertThat(outcome(model.progress)).contains("whole number");
    model.days.set("7");
    model.gigabytes.set("0,5");
    model.saveQuota(() -> {});
    until(() -> model.listing.get().quota().equals(new History.Quota(true, 7, 500_000_000)));
    model.purge(() -> {});
    until(() -> model.listing.get().versions().isEmpty());
  }

  @Test
  void aCancelledConversionGoesOnWithoutANewKey() throws Exception {
    VaultModel vault = added();
    Path mountPoint = unlock(vault);
    Files.writeString(mountPoint.resolve("note"), "text");
    ConvertModel first = new ConvertModel(vault, services, created::add);
    assertThat(next(first)).contains("Lock it");
    services.mounts().unmount(mountPoint, false);

    next(first);
    next(first);
    first.current.set("wrong");
    choose(first.next, "another password");
    assertThat(next(first)).contains("Wrong password");
    assertThat(first.target()).doesNotExist();
    first.current.set(Desktop.PASSWORD);
    next(first);
    next(first);
    answer(first.key());
    first.gauge.cancel(); // It takes effect at the first reading.
    first.next();
    first.step.set(ConvertModel.Step.COPYING);
    first.close();
    assertThat(services.notices().shown).isEmpty();
    until(() -> !services.notices().shown.isEmpty());
    assertThat(first.progress.error.get()).isEqualTo("Cancelled.");
    assertThat(services.notices().shown).singleElement().asString().contains("was stopped");
    assertThat(created).isEmpty();

    try (ConvertModel second = new ConvertModel(vault, services, created::add)) {
      next(second);
      assertThat(second.isResumed()).isTrue();
      second.current.set(Desktop.PASSWORD);
      second.next.first.set("another password");
      assertThat(next(second)).isEmpty();
      assertThat(second.outcome()).isEqualTo(new Outcome(1, 4, 1, List.of()));
    }
    assertThat(listed(created.getFirst()).kind.get().isSealed()).isTrue();
  }

  private String next(ConvertModel model) throws Exception {
    model.next();
    return outcome(model.progress);
  }

  private Path stored(VaultModel vault, Path plain) throws VaultException {
    return Path.of(LocateModel.translate(vault.path(), plain, services));
  }

  private void hears(VaultModel vault, String use, String notification) throws Exception {
    assertThat(announced).doesNotContain(notification);
    until(
        () -> {
          desktop.sh(use);
          vault.refresh();
          return announced.contains(notification);
        });
  }
}
