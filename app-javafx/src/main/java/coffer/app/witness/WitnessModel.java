package coffer.app.witness;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.internal.VaultForm;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.VaultModel;
import coffer.fs.WitnessState;
import coffer.mount.Text;
import coffer.mount.Witnesses;
import coffer.sgx.Password;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;

/** Changes a sealed vault's witness, and whether this computer needs it to unlock. */
final class WitnessModel extends VaultForm {
  private interface Change {
    /** Returns what to tell the user. */
    String make(SealedVault folder, Password password) throws VaultException;
  }

  final StringProperty url = new SimpleStringProperty("");
  final StringProperty key = new SimpleStringProperty("");
  final StringProperty invitation = new SimpleStringProperty("");
  final BooleanProperty strict = new SimpleBooleanProperty();
  final SecretBuffer password = wiped(new SecretBuffer(), SecretBuffer::clear);

  /** A key that is only the server's own word, for the user to compare. Empty if there is none. */
  final StringProperty fetched = new SimpleStringProperty("");

  private final String name;

  WitnessModel(VaultModel vault, Services services) {
    super(vault, services);
    name = vault.name();
    vault
        .safety
        .witness
        .get()
        .ifPresent(
            now -> {
              url.set(now.url());
              key.set(now.key());
              strict.set(now.strict());
            });
    key.subscribe((_, _) -> fetched.set(""));
  }

  /** Without a key, it only fetches that for the user to compare. */
  void save(Runnable done) {
    String where = url.get();
    String pinned = key.get();
    if (pinned.isBlank()) {
      change(
          () -> Witness.Address.find(where, null),
          found -> {
            key.set(found.key());
            fetched.set(found.key());
          },
          _ -> explain());
      return;
    }
    String invite = invitation.get().isBlank() ? null : invitation.get().strip();
    boolean strictly = strict.get();
    make(
        (folder, typed) -> {
          Witness.Address at = Witness.Address.find(where, pinned);
          if (folder
              .witness()
              .state(false)
              .filter(was -> !was.key().equals(at.key()))
              .isPresent()) {
            requireThatNoneNeedsIt(folder);
          }
          folder.witness().set(at, strictly, invite, typed);
          return Strings.get("witness.saved", name)
              + (at.isExposed() ? " " + Strings.get("witness.exposed") : "");
        },
        done);
  }

  void turnOff(Runnable done) {
    make(
        (folder, typed) -> {
          requireThatNoneNeedsIt(folder);
          folder.witness().turnOff(typed);
          return Strings.get("witness.ended", name);
        },
        done);
  }

  void require(Runnable done) {
    make(
        (folder, typed) -> {
          if (services.mounts().mountPointOf(folder.path()).isPresent()) {
            throw new VaultException(Strings.get("needed.lockFirst"));
          }
          folder.witness().require(typed);
          return Strings.get("needed.done", name);
        },
        done);
  }

  void stopRequiring(Runnable done) {
    make(
        (folder, typed) -> {
          folder.witness().stopRequiring(typed);
          return Strings.get("needed.ended", name);
        },
        done);
  }

  /**
   * Revoking such a computer would no longer end its unlocking. Another's need counts only while
   * the witness answers, or one that is gone could never be left.
   */
  private void requireThatNoneNeedsIt(SealedVault folder) throws VaultException {
    if (folder.witness().isRequired()) {
      throw new VaultException(Strings.get("witness.neededHere"));
    }
    Optional<WitnessState> state =
        new Witnesses(services.home()).ask(folder).filter(now -> now.unreachableSince() == null);
    for (WitnessState.Device device : state.map(WitnessState::devices).orElse(List.of())) {
      if (device.needsWitness() && !device.self()) {
        throw new VaultException(Strings.get("witness.neededBy", Text.printable(device.name())));
      }
    }
  }

  private void make(Change change, Runnable done) {
    if (password.isEmpty()) { // A witness would count that as a guess.
      progress.fail(new VaultException(Strings.get("unlock.empty")));
      return;
    }
    Path path = vault.path();
    Password typed = password.take();
    change(
        () -> {
          try (typed) {
            return change.make(services.sealed(path), typed);
          }
        },
        said -> {
          notice(said);
          vault.unlockError.set("");
          vault.reconsider();
          vault.safety.exchangeMembers();
          done.run();
        },
        _ -> explain());
  }

  private void explain() {
    progress.error.set(Words.withoutCommands(progress.error.get()));
  }
}
