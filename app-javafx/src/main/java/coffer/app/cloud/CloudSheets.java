package coffer.app.cloud;

import coffer.app.core.Folders;
import coffer.app.core.Gauge;
import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.GaugeBar;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.fs.Meter;
import coffer.mount.Syncs;
import coffer.sync.Link;
import coffer.sync.round.Round.Scope;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import javafx.scene.layout.VBox;

/** Fetches a vault from a service, and starts, runs and ends the syncing of one. */
public record CloudSheets(Services services, Sheets sheets) {
  private interface Work {
    void run(Syncs syncs, Meter meter) throws VaultException;
  }

  /** {@code fetched} is given the vault's folder on this computer. */
  public void fetch(Consumer<Path> fetched) {
    AccountModel model = new AccountModel(AccountModel.Expecting.A_VAULT, services);

    sheets.open(
        signIn(
            Strings.get("cloud.fetch.title"),
            model,
            remote ->
                services.fetch(
                    () -> placeFor(remote),
                    folder ->
                        follow(
                            folder,
                            Strings.get("cloud.fetching", Folders.nameOf(folder)),
                            Strings.get("cloud.fetching.text"),
                            (syncs, meter) -> {
                              syncs.linkEmpty(remote, meter);
                              sync(syncs, Scope.FULL, meter);
                            },
                            () -> fetched.accept(folder)))),
        model::close);
  }

  public void link(VaultModel vault) {
    AccountModel model = new AccountModel(AccountModel.Expecting.EITHER, services);
    model.suggest(Folders.nameOf(vault.path()));
    Path path = vault.path();
    // To sign in again, it has to be the same folder.
    services
        .worker()
        .fetch(
            () -> syncs(path).link(),
            link -> link.ifPresent(old -> model.startAt(old.remote())),
            _ -> {});
    sheets.open(
        signIn(
            Strings.get("cloud.link.title", vault.name()),
            model,
            remote ->
                follow(
                    vault,
                    (syncs, meter) -> {
                      syncs.link(remote, meter);
                      syncs.wake();
                      sync(syncs, Scope.SEND, meter);
                    })),
        model::close);
  }

  public void syncNow(VaultModel vault) {
    follow(vault, (syncs, meter) -> sync(syncs, Scope.ASKED, meter));
  }

  public void pause(VaultModel vault, boolean paused) {
    Path path = vault.path();
    services.run(
        () -> {
          Syncs syncs = syncs(path);
          syncs.change(old -> new Link.Settings(paused, old.bandwidth(), old.pollSeconds()));
          syncs.wake();
        },
        vault.safety::lookAgain);
  }

  public void unlink(VaultModel vault) {
    Path path = vault.path();
    Progress progress = new Progress(services);
    Runnable stop =
        () ->
            progress.run(
                () -> {
                  Syncs syncs = syncs(path);
                  var _ = syncs.unlink(_ -> {});
                  syncs.wake();
                },
                sheets.closing(vault.safety::lookAgain));
    sheets.open(
        new Sheet(Strings.get("cloud.unlink.title", vault.name()))
            .body(Ui.text(Strings.get("cloud.unlink.text")))
            .progress(progress)
            .primary(Strings.get("cloud.unlink.submit"), stop)
            .focusOnCancel());
  }

  /** A download that was cut short goes on in its folder. */
  private Path placeFor(String remote) throws VaultException {
    String name = remote.replaceFirst("(?s).*[/:]\\.*", "");
    Path first =
        services.folders().store().resolve(name.isEmpty() ? Strings.get("cloud.unnamed") : name);
    Path folder = first;
    for (int number = 2;
        Files.exists(folder)
            && syncs(folder).link().filter(link -> link.remote().text().equals(remote)).isEmpty();
        number++) {
      folder = Path.of(first + " " + number);
    }
    return folder;
  }

  private static Sheet signIn(String title, AccountModel model, Consumer<String> connected) {
    Consumer<String> keep = model::keep;
    return AccountForm.sheet(title, model, keep.andThen(connected));
  }

  /** Looks the folder up, so it is not for the UI thread. */
  private Syncs syncs(Path folder) {
    return new Syncs(services.home(), folder);
  }

  private void follow(VaultModel vault, Work work) {
    follow(
        vault.path(),
        Strings.get("cloud.syncing", vault.name()),
        Strings.get("cloud.syncing.text"),
        work,
        vault.safety::lookAgain);
  }

  private void follow(Path folder, String title, String note, Work work, Runnable done) {
    Progress progress = new Progress(services);
    Gauge gauge = new Gauge(services);
    Sheet sheet =
        new Sheet(title)
            .body(Ui.when(progress.busy, new VBox(14, new GaugeBar(gauge), Ui.note(note))))
            .progress(progress)
            .alwaysCancellable();
    sheets.open(sheet, gauge::cancel);
    progress.run(
        () ->
            gauge.follow(
                meter -> {
                  work.run(syncs(folder), meter);
                  return true;
                }),
        () -> {
          if (!gauge.isCancelled()) {
            sheets.closing(done).run();
          }
        },
        _ -> sheet.closeOnly());
  }

  private static void sync(Syncs syncs, Scope scope, Meter meter) throws VaultException {
    syncs.syncUntilCancelled(scope, meter).requireDone();
  }
}
