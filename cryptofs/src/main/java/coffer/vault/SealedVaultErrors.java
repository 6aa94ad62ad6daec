package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.ProtectionException;
import coffer.sgx.Roster;
import coffer.vault.VaultException.Reason;
import coffer.witness.WitnessException;
import java.nio.file.Path;
import java.time.ZoneId;

/** Why a sealed vault does not open, in its user's terms. */
record SealedVaultErrors(Path vault) {
  VaultException explain(EnclaveException e, Password tried) {
    boolean refused =
        e.getCause() instanceof WitnessException cause
            && cause.kind == WitnessException.Kind.WRONG_VERIFIER
            && cause.retryAfter == 0;
    return e.status() == EnclaveException.Status.WRONG_SECRET || refused
        ? Vault.wrongPassword(tried)
        : explain(e);
  }

  VaultException explain(EnclaveException e) {
    if (e instanceof ProtectionException obstacle) {
      return explain(obstacle);
    }
    if (e.getCause() instanceof WitnessException refusal) {
      return WitnessFactor.explain(refusal, this);
    }
    return switch (e.status()) {
      case NOT_ENROLLED -> notEnrolled("the vault does not know its keys");
      case REVOKED -> notEnrolled("it has been revoked");
      case DAMAGED -> rosterDamaged();
      case TOO_NEW -> Vault.tooNew(vault);
      case OUT_OF_MEMORY -> Vault.outOfMemory();
      default ->
          new VaultException("The enclave failed (" + e.status() + "). Run `coffer doctor`.");
    };
  }

  /** Recovering enrols a second device, so only hardware that is gone for good calls for it. */
  private VaultException explain(ProtectionException e) {
    String unreachable =
        "Coffer cannot use the hardware that guards this device's keys for "
            + vault
            + ". "
            + e.getMessage()
            + " Nothing has been changed or lost.";
    return switch (e.kind()) {
      case FOREIGN ->
          new VaultException(
              Reason.NOT_ENROLLED,
              "This device is not enrolled in "
                  + vault
                  + " any more. "
                  + e.getMessage()
                  + " Your files are whole. Enrol it again with the recovery key (`coffer"
                  + " recover`).");
      case ABSENT ->
          new VaultException(
              unreachable
                  + " Only if that hardware is gone for good, as on another computer, do you need"
                  + " the recovery key.");
      case UNUSABLE -> new VaultException(unreachable);
    };
  }

  VaultException explainRecovery(EnclaveException e) {
    return switch (e.status()) {
      case WRONG_SECRET -> Vault.wrongRecoveryKey();
      case NOT_ENROLLED -> rosterDamaged();
      case REVOKED ->
          new VaultException(
              Reason.WRONG_SECRET,
              "That recovery key has been replaced, or was made on a device that has been revoked."
                  + " Use the one that `coffer device list` shows as active, or ask an enrolled"
                  + " device with `coffer device request`.");
      default -> explain(e);
    };
  }

  VaultException rosterDamaged() {
    return Vault.damaged(
        vault, "a key record in its " + RosterFolder.NAME + " folder is missing or altered");
  }

  VaultException rosterFull() {
    return new VaultException(
        "The list of members of "
            + vault
            + " has no room for more, so nothing was changed. If `coffer device list` shows a"
            + " device that you do not trust, revoke it. Otherwise copy the vault into a new one"
            + " with `coffer convert`.");
  }

  VaultException notEnrolled(String why) {
    return new VaultException(
        Reason.NOT_ENROLLED,
        "This device is not enrolled in "
            + vault
            + ": "
            + why
            + ". A password alone does not open a sealed vault. Enrol this device with the"
            + " recovery key (`coffer recover`), or from another (`coffer device request`).");
  }

  VaultException waiting() {
    return new VaultException(
        Reason.NOT_ENROLLED,
        "This device is not enrolled in "
            + vault
            + " yet. Run `coffer device approve` on an enrolled device and let the vault sync, or"
            + " use the recovery key with `coffer recover`. `coffer device request` shows the code"
            + " again.");
  }

  VaultException revoked(Roster roster, Member self) {
    Member.Act act = self.revoked();
    String why =
        act == null
            ? "the member that approved it has been revoked"
            : "it was revoked on "
                + act.time().atZone(ZoneId.systemDefault()).toLocalDate()
                + " by "
                + roster.member(act.by()).map(Member::label).orElse("");
    if (roster.members().stream().anyMatch(Member::isActive)) {
      return notEnrolled(why);
    }
    return new VaultException(
        Reason.NOT_ENROLLED,
        "Nobody can write in "
            + vault
            + " any more: every member is revoked, and for this device, "
            + why
            + ". Your files are whole. Open it with --read-only, or copy it into a new vault with"
            + " `coffer convert`.");
  }
}
