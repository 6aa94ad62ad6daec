package coffer.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.files.Session;
import coffer.sgx.Board;
import coffer.sgx.Password;
import coffer.sgx.Proposal.SetSetting;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** In a vault with a board, a policy runs only as the board has approved it, on every device. */
public record ApprovedPolicies(SealedVault vault, Session session) {
  /** Gives the password, for a vote. */
  public interface Voter {
    Password password() throws VaultException;
  }

  private static final int DIGEST_SIZE = 32;

  /**
   * With the hash that {@code choice} accepts, it puts a policy that is not approved to the vote.
   */
  public Policy open(Policy.Choice choice, Voter voter) throws VaultException {
    Policy policy = Policy.read(session, choice);
    String hash = policy.pin().hash();
    SetSetting approval = approvalOf(policy);
    boolean accepted = hash.equalsIgnoreCase(choice.accepted());
    if (isInForce(approval) && (accepted || choice.accepted() == null)) {
      return policy.approved();
    }
    show(policy, choice.say(), choice.onTerminal());
    if (!accepted) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy %s is not %s. Nothing was started. To put it to the board as it is now, a writer runs this with --accept-policy %s"
              .formatted(
                  policy.name(),
                  choice.accepted() == null
                      ? "one that the board has approved"
                      : "the one that --accept-policy names",
                  hash));
    }
    vault.decisions().checkMayPropose();
    try (Password password = voter.password()) {
      vault.decisions().set(approval, password);
    }
    return policy.approved();
  }

  /** Shows a voter the policy that a proposal would approve. Fails unless it is in the vault. */
  public void review(SetSetting proposed, DeviceHome home, Consumer<String> say, boolean onTerminal)
      throws VaultException {
    byte[] value = proposed.value();
    String name =
        value.length <= DIGEST_SIZE
            ? null
            : session.decrypt(new String(value, DIGEST_SIZE, value.length - DIGEST_SIZE, UTF_8));
    Policy policy =
        name == null
            ? null
            : Policy.read(
                session, new Policy.Choice(name, null, vault.path(), home, say, onTerminal));
    if (policy == null || !approvalOf(policy).equals(proposed)) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy in the vault is not the one that was proposed, so no vote was cast. Let the"
              + " vault sync. If it has changed since, reject the proposal.");
    }
    show(policy, say, onTerminal);
  }

  private static void show(Policy policy, Consumer<String> say, boolean onTerminal) {
    policy.pin().changesFrom(new Pin(List.of()), onTerminal).forEach(say);
  }

  /** Two that were approved at once leave neither in force. */
  private boolean isInForce(SetSetting approval) throws VaultException {
    List<byte[]> values =
        vault.devices().roster().board() instanceof Board board
            ? board.setting(approval.name())
            : List.of();
    return !values.isEmpty()
        && values.stream().allMatch(value -> Arrays.equals(value, approval.value()));
  }

  /** The provider can read a setting, so the policy's name is encrypted as a file's is. */
  private SetSetting approvalOf(Policy policy) throws VaultException {
    byte[] name = session.encrypt(policy.name()).getBytes(UTF_8);
    return new SetSetting(
        BoardText.RUN_POLICY + Hashing.sha256().hashBytes(name),
        Bytes.concat(policy.pin().digest().asBytes(), name));
  }
}
