package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.app.create.CreateModel;
import coffer.app.locate.LocateModel;
import coffer.app.options.OptionsModel;
import coffer.app.recover.RecoverModel;
import coffer.app.unlock.UnlockModel;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.VaultState;
import coffer.mount.MountStatus;
import coffer.vault.Mode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Making, listing, unlocking and recovering vaults. */
@Tag("quick")
class ViewModelsTest extends Windowless {
  @Test
  void badNamesPlacesAndPasswordsAreRefusedWithTheirCause() throws Exception {
    desktop.sh("mkdir ~/Full ~/Old; touch ~/Full/file ~/Old/vault.coffer");
    try (CreateModel model = new CreateModel(services, created::add)) {
      Map<String, String> causes =
          Map.of(
              " ",
              "Type a name",
              "..",
              "dot",
              "a/b",
              "slash",
              "é".repeat(150),
              "too long",
              "Full",
              "not empty",
              "Old",
              "already");
      for (var bad : causes.entrySet()) {
        model.name.set(bad.getKey());
        model.next();
        assertThat(outcome(model.progress)).contains(bad.getValue());
        assertThat(model.step.get()).isEqualTo(CreateModel.Step.PLACE);
      }
      model.name.set("New");
      model.step.set(CreateModel.Step.PASSWORD);
      model.password.first.set("short");
      model.next();
      assertThat(outcome(model.progress)).contains("too short");
      model.password.first.set(Desktop.PASSWORD);
      model.next();
      assertThat(outcome(model.progress)).contains("differ");
    }
    assertThat(desktop.path("home/New")).doesNotExist();
  }

  @Test
  void theKeyGoesNeitherIntoTheCloudNorOverAFileAndCancellingLeavesNoVault() throws Exception {
    try (CreateModel model = submitted(Mode.SEALED)) {
      model.key().save(desktop.path("home/Dropbox/key.txt"));
      assertThat(outcome(model.progress)).contains("not synced");
      desktop.sh("mkdir -p ~/Other/d; touch ~/Other/vault.cryptomator");
      model.key().save(desktop.path("home/Other/d/key.txt"));
      assertThat(outcome(model.progress)).contains("encrypted folder");
      model.key().save(desktop.path("pw"));
      assertThat(outcome(model.progress)).contains("exists already");
    }
    services.worker().awaitWork();
    assertThat(desktop.read("pw")).isEqualTo(Desktop.PASSWORD);
    assertThat(desktop.path("home/Dropbox")).isEmptyDirectory();
    assertThat(desktop.path("device/data/vaults")).isEmptyDirectory();
  }

  @Test
  void aPlaceWhoseVaultHasVanishedTakesASecondLookAndSyncedKeysAWarning() throws Exception {
    added();
    desktop.sh("mv ~/Dropbox/Papers gone; mkdir -p ~/Dropbox/Papers/.stfolder");
    desktop.sh("mv device ~/Dropbox/; ln -s ~/Dropbox/device device");
    try (CreateModel model = new CreateModel(services, created::add)) {
      model.name.set("Papers");
      model.place.set(desktop.path("home/Dropbox"));
      model.next();
      assertThat(outcome(model.progress)).contains("is gone", "Next again");
      assertThat(model.step.get()).isEqualTo(CreateModel.Step.PLACE);
      model.next();
      assertThat(outcome(model.progress)).isEmpty();
      assertThat(model.step.get()).isEqualTo(CreateModel.Step.KIND);
    }
    try (CreateModel model = submitted(Mode.CRYPTOMATOR)) {
      confirm(model);
    }
    assertThat(services.notices().shown).singleElement().asString().contains("Dropbox syncs");
  }

  @Test
  void theSavedKeyNamesItsVaultAndEveryReaderTakesIt() throws Exception {
    String name = "zoo 24 art 上海 Ωmega";
    Path place = Files.createDirectory(desktop.path("home/one\nabandon\u2028zoo"));
    Path file = desktop.path("saved.txt");
    try (CreateModel model = new CreateModel(services, created::add)) {
      model.name.set(name);
      model.place.set(place);
      model.step.set(CreateModel.Step.PASSWORD);
      choose(model.password, Desktop.PASSWORD);
      model.next();
      outcome(model.progress);
      model.key().save(file);
      assertThat(outcome(model.progress)).isEmpty();
      confirm(model);
    }
    assertThat(Files.readString(file)).contains("“" + name + "”", "~/one");

    try (RecoverModel model = new RecoverModel(listed(created.getFirst()), services)) {
      model.load(file);
      assertThat(outcome(model.progress)).isEmpty();
      assertThat(model.words.get().split(" ")).hasSize(24);
    }
    desktop.sh("coffer recover ~/one*/zoo* --recovery-key-file saved.txt --password-file pw");
    Path script = Desktop.CHECKOUT.resolve("recovery/recover_vault.py");
    desktop.sh("/usr/bin/python3 '" + script + "' ~/one*/zoo* out --recovery-key-file saved.txt");
  }

  private void confirm(CreateModel model) throws Exception {
    model.next();
    answer(model.key());
    model.next();
    until(() -> !created.isEmpty());
  }

  @Test
  void aCancelledUnlockLeavesTheVaultLocked() throws Exception {
    VaultModel vault = added();
    UnlockModel typed = new UnlockModel(vault, services);
    typed.password.set(Desktop.PASSWORD);
    typed.submit(() -> {});
    typed.cancel();
    assertThat(settled(vault)).isEqualTo(new VaultState.Locked());

    vault.setPasswordSaved(true);
    UnlockModel waitingForKeyring = new UnlockModel(vault, services);
    waitingForKeyring.submit(() -> {});
    waitingForKeyring.cancel();
    assertThat(settled(vault)).isEqualTo(new VaultState.Locked());
    assertThat(vault.unlockError.get()).isEmpty();
  }

  @Test
  void anOutdatedSavedPasswordIsAskedForAndReplaced() throws Exception {
    VaultModel vault = added();
    keyring.put(vault.path(), "changed elsewhere");
    keyringOpen.countDown();
    vault.setPasswordSaved(true);
    UnlockModel model = new UnlockModel(vault, services);
    model.submit(() -> {});
    settled(vault);
    assertThat(vault.unlockError.get()).contains("no longer opens");
    model.password.set(Desktop.PASSWORD);
    model.submit(() -> {});
    assertThat(settled(vault)).isInstanceOf(VaultState.Unlocked.class);
    until(() -> keyring.get(vault.path()).equals(Desktop.PASSWORD));
  }

  @Test
  void optionsRefuseBadMountPointsAndReachTheVaultProcess() throws Exception {
    VaultModel vault = added();
    OptionsModel options = new OptionsModel(vault, services);
    desktop.sh("mkdir ~/Full; touch ~/Full/file");
    for (var bad :
        Map.of(
                "~/Dropbox/plain",
                "Dropbox would upload",
                "Full",
                "not empty",
                " ",
                "Choose a folder")
            .entrySet()) {
      options.mountPoint.set(bad.getKey());
      options.save(() -> {});
      assertThat(outcome(options.progress)).contains(bad.getValue());
    }
    options.mountPoint.set("~/Elsewhere");
    options.idleMinutes.set(15);
    options.save(() -> {});
    assertThat(outcome(options.progress)).isEmpty();
    assertThat(unlock(vault)).isEqualTo(desktop.path("home/Elsewhere"));
    MountStatus status = vault.status().orElseThrow();
    assertThat(ProcessHandle.of(status.pid()).orElseThrow().info().arguments().orElseThrow())
        .contains("PT15M");
  }

  @Test
  void aVaultIsListedOnceAndSaysWhenItsFolderIsGone() throws Exception {
    VaultModel vault = added();
    List<VaultModel> again = new ArrayList<>();
    vaults.add(vault.path().resolve("vault.cryptomator"), again::add);
    vaults.add(desktop.path("home/Dropbox"), again::add);
    until(() -> !again.isEmpty() && !services.notices().shown.isEmpty());
    assertThat(vaults.all).containsExactly(vault).isEqualTo(again);
    assertThat(services.notices().shown.getFirst()).contains("is not a vault");
    desktop.sh("mv ~/Dropbox ~/Unplugged");
    until(
        () -> {
          vault.refresh();
          return vault.state.get() instanceof VaultState.Unavailable;
        });
  }

  @Test
  void recoveryNamesWhatIsWrongWithAKeyAndReadsOneSavedByWindows() throws Exception {
    desktop.createVault("Taxes", "sealed");
    vaults.add(desktop.path("home/Dropbox/Taxes"), _ -> {});
    until(() -> !vaults.all.isEmpty());
    VaultModel vault = vaults.all.getFirst();
    try (RecoverModel model = new RecoverModel(vault, services)) {
      model.password.first.set(Desktop.PASSWORD);
      model.password.second.set(Desktop.PASSWORD);
      for (var bad :
          Map.of("two words", "has 2", "abandon ".repeat(23) + "art", "not this vault")
              .entrySet()) {
        model.words.set(bad.getKey());
        model.submit(() -> {});
        assertThat(outcome(model.progress)).contains(bad.getValue());
      }
      model.load(
          Files.writeString(
              desktop.path("wide.txt"), desktop.read("Taxes.key"), StandardCharsets.UTF_16));
      assertThat(outcome(model.progress)).isEmpty();
      model.submit(() -> {});
      assertThat(outcome(model.progress)).isEmpty();
    }
    until(() -> vault.state.get().canUnlock());
  }

  @Test
  void locatingWorksBothWaysAndRefusesAFileFromOutside() throws Exception {
    VaultModel vault = added();
    Path mountPoint = unlock(vault);
    Path plain = Files.writeString(mountPoint.resolve("note"), "text");
    LocateModel model = new LocateModel(vault.path(), mountPoint, services);
    model.question.set("~/Coffer/Papers/note");
    model.submit();
    assertThat(outcome(model.progress)).isEmpty();
    Path stored = model.answer.get().orElseThrow();
    assertThat(stored).isRegularFile().startsWith(vault.path());
    model.question.set(stored.toString());
    model.submit();
    outcome(model.progress);
    assertThat(model.answer.get()).contains(plain);
    model.submit();
    model.question.set("another");
    outcome(model.progress);
    assertThat(model.answer.get()).isEmpty();

    model.question.set(desktop.path("pw").toString());
    model.submit();
    assertThat(outcome(model.progress)).contains("not a file of this vault");
  }
}
