package coffer.cli;

import coffer.mount.Syncs;
import coffer.sync.SyncReport;
import coffer.sync.SyncStatus;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;

/** What other commands sync of a vault, if it is linked. Their own work stands if that fails. */
final class LinkedVault {
  private final Syncs syncs;

  LinkedVault(DeviceHome home, Path vault) {
    syncs = new Syncs(home, vault);
  }

  /** Before a command that goes by the members, or waits for one. */
  void fetchRoster() {
    sync(Scope.ROSTER, "The remote may know of newer members or requests.");
  }

  /** After a command that changes the members. Returns whether that is on the remote. */
  boolean sendRoster() {
    return sync(Scope.ROSTER, "That is NOT on the remote yet, so no other computer knows of it.");
  }

  /** Sends what a command has put to the board, if that is why it ends. */
  VaultException sendProposal(VaultException ending) {
    if (ending.proposal().isPresent()) {
      var _ = sendRoster();
    }
    return ending;
  }

  /** After a command that changes a key file. */
  void sendAll() {
    var _ = sync(Scope.SEND, "That is NOT on the remote yet, so no other computer knows of it.");
  }

  /** After locking. */
  void finishUpload(boolean waits) {
    try {
      upload(waits);
    } catch (VaultException e) {
      Coffer.say("Warning: it is locked, but not all may have been uploaded. " + e.getMessage());
    }
  }

  private void upload(boolean waits) throws VaultException {
    if (!(syncs.status().orElse(null) instanceof SyncStatus before) || before.pendingFiles() == 0) {
      return;
    }
    SyncStatus now = before;
    if (waits && before.state() != SyncStatus.State.PAUSED) {
      Coffer.say(
          "Locked. Uploading " + SyncOutput.unsent(before) + "; Ctrl-C leaves that for later.");
      SyncReport report = SyncOutput.withProgress(syncs, Scope.SEND, null);
      now = report.status();
      if (report.problem() != null) {
        Coffer.say(report.problem());
      }
    }
    Coffer.say(
        now.pendingFiles() == 0
            ? "All that was saved here is on " + now.remote() + "."
            : "Locked, with %s NOT uploaded. `coffer sync VAULT` sends that, also while it is locked."
                .formatted(SyncOutput.unsent(now)));
  }

  private boolean sync(Scope scope, String consequence) {
    try {
      if (syncs.link().isEmpty()) {
        return false;
      }
      SyncOutput.withProgress(syncs, scope, null).requireDone();
      return true;
    } catch (VaultException e) {
      Coffer.say("Warning: " + consequence + " " + e.getMessage());
      return false;
    }
  }
}
