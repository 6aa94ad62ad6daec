package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.ProtectionException;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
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
      case NOT_ENROLLED -> notEnrolled(Messages.get("notEnrolled.unknown"));
      case REVOKED -> notEnrolled(Messages.get("notEnrolled.revoked"));
      case DAMAGED -> rosterDamaged();
      case TOO_NEW -> Vault.tooNew(vault);
      case OUT_OF_MEMORY -> Vault.outOfMemory();
      default -> new VaultException(Messages.get("enclave.failed", e.status()));
    };
  }

  /** Recovering enrols a second device, so only hardware that is gone for good calls for it. */
  private VaultException explain(ProtectionException e) {
    String unreachable = Messages.get("protection.unreachable", vault, e.getMessage());
    return switch (e.kind()) {
      case FOREIGN ->
          new VaultException(
              Reason.NOT_ENROLLED, Messages.get("protection.foreign", vault, e.getMessage()));
      case ABSENT -> new VaultException(Messages.get("protection.absent", unreachable));
      case UNUSABLE -> new VaultException(unreachable);
    };
  }

  VaultException explainRecovery(EnclaveException e) {
    return switch (e.status()) {
      case WRONG_SECRET -> Vault.wrongRecoveryKey();
      case NOT_ENROLLED -> rosterDamaged();
      case REVOKED -> new VaultException(Reason.WRONG_SECRET, Messages.get("recoveryKey.replaced"));
      default -> explain(e);
    };
  }

  VaultException rosterDamaged() {
    return Vault.damaged(vault, Messages.get("damaged.roster", RosterFolder.NAME));
  }

  VaultException rosterFull() {
    return new VaultException(Messages.get("roster.full", vault));
  }

  VaultException notEnrolled(String why) {
    return new VaultException(Reason.NOT_ENROLLED, Messages.get("notEnrolled", vault, why));
  }

  VaultException waiting() {
    return new VaultException(Reason.NOT_ENROLLED, Messages.get("notEnrolled.waiting", vault));
  }

  VaultException revoked(Roster roster, Member self) {
    Member.Act act = self.revoked();
    String why =
        act == null
            ? Messages.get("notEnrolled.approverRevoked")
            : Messages.get(
                "notEnrolled.revokedBy",
                act.time().atZone(ZoneId.systemDefault()).toLocalDate(),
                roster.member(act.by()).map(Member::label).orElse(""));
    if (roster.members().stream().anyMatch(Member::isActive)) {
      return notEnrolled(why);
    }
    return new VaultException(Reason.NOT_ENROLLED, Messages.get("vault.noWriter", vault, why));
  }
}
