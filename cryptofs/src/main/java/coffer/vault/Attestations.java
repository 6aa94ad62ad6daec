package coffer.vault;

import coffer.attest.Applicant;
import coffer.attest.Dcap;
import coffer.attest.Examiner;
import coffer.attest.Finding;
import coffer.attest.Policy;
import coffer.attest.Refusal;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Protection;
import coffer.sgx.ProtectionException;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.sgx.internal.TpmChip;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the devices that ask to join a sealed vault prove of their hardware, and to whom. */
public final class Attestations {
  /**
   * A new request.
   *
   * @param chip the name of the TPM that it offers
   * @param quoted whether it has an SGX quote
   * @param notes sentences that say so, or why it has no evidence
   */
  public record Offer(Request request, @Nullable String chip, boolean quoted, List<String> notes) {}

  /** The name under which a board keeps its policy. */
  static final String SETTING = "attestation";

  private final SealedVault vault;
  private final Devices devices;
  private final RequestFolder requests;

  Attestations(SealedVault vault, Devices devices) {
    this.vault = vault;
    this.devices = devices;
    this.requests = RequestFolder.in(vault.path());
  }

  /** What the vault's board requires of a new device: all of them, if several were set at once. */
  public List<Policy> policies() throws VaultException {
    try {
      return policiesIn(vault.roster());
    } catch (Refusal e) {
      throw new VaultException(e.getMessage());
    }
  }

  /** Whether that policy holds, and no other beside it. */
  public boolean isInForce(Policy policy) throws VaultException {
    List<byte[]> stored =
        vault.roster().board() instanceof Board board ? board.setting(SETTING) : List.of();
    return stored.isEmpty()
        ? policy.isEmpty()
        : stored.stream().allMatch(one -> Arrays.equals(one, policy.encode()));
  }

  /** Keeps an honest device from leaving the hardware that its board requires. */
  void checkMayMove(Protection from, Protection to) throws VaultException {
    if (from == to || from == Protection.SOFTWARE) {
      return;
    }
    for (Policy policy : toShow(vault.roster())) {
      if (takes(policy, from) && !takes(policy, to)) {
        throw new VaultException(Messages.get("attest.keysStay", policy.hardware()));
      }
    }
  }

  private static boolean takes(Policy policy, Protection protection) {
    return protection == Protection.TPM
        ? policy.takesTpm()
        : protection == Protection.SGX && policy.takesSgx();
  }

  /** Puts a policy to the board, as {@link Decisions#set} does. */
  public void propose(Policy policy, Password password) throws VaultException {
    vault.decisions().set(new Proposal.SetSetting(SETTING, policy.encode()), password);
  }

  static List<Policy> policiesIn(Roster roster) throws Refusal {
    List<Policy> policies = new ArrayList<>();
    if (roster.board() instanceof Board board) {
      for (byte[] stored : board.setting(SETTING)) {
        policies.add(Policy.decode(stored));
      }
    }
    return policies.stream().filter(policy -> !policy.isEmpty()).toList();
  }

  /** As {@link Devices#request}, with the evidence that the protection can give. */
  public Offer request(String name, Protection protection, Password password)
      throws VaultException {
    List<String> notes = new ArrayList<>();
    List<byte[]> quotes = new ArrayList<>();
    Request request =
        devices.request(
            protection,
            password,
            vaultId -> {
              if (protection.isSgxEnclave()) {
                try {
                  return Slot.applyAttested(protection, password, name, vaultId, quotes::add);
                } catch (ProtectionException e) {
                  notes.add(withoutEvidence(e));
                }
              }
              return Slot.apply(protection, password, name, vaultId);
            });
    String chip = null;
    try {
      if (protection == Protection.TPM) {
        chip = applicant(request).offerTpm(TpmChip.OWN);
        notes.add(offered(chip));
      }
      for (byte[] quote : quotes) {
        notes.addAll(offerQuote(request, quote, protection));
      }
    } catch (ProtectionException | Refusal e) {
      notes.add(withoutEvidence(e));
    } catch (IOException e) {
      throw cannotExchange(e);
    }
    return new Offer(request, chip, !quotes.isEmpty(), List.copyOf(notes));
  }

  /** What a waiting request has offered, as a sentence. Empty if it has no evidence. */
  public Optional<String> offered(Request own) throws VaultException {
    try {
      Applicant applicant = applicant(own);
      return applicant.quote().isPresent()
          ? Optional.of(Messages.get("evidence.offeredSgx"))
          : applicant.chip().map(Attestations::offered);
    } catch (Refusal e) {
      throw new VaultException(e.getMessage());
    } catch (IOException e) {
      throw cannotExchange(e);
    }
  }

  private static String offered(String chip) {
    return Messages.get("evidence.offeredTpm", chip);
  }

  /** Sentences that say why the board cannot approve this device's request, if it cannot. */
  public List<String> shortfall(Request own) throws VaultException {
    try {
      for (Policy policy : toShow(vault.roster())) {
        if (!policy.isEmpty() && !applicant(own).hasOfferedFor(policy)) {
          return List.of(Messages.get("evidence.shortfall", policy.hardware()), askAnew(policy));
        }
      }
      return List.of();
    } catch (IOException e) {
      throw cannotExchange(e);
    }
  }

  private List<String> offerQuote(Request request, byte[] quote, Protection protection)
      throws IOException, Refusal {
    applicant(request).offerQuote(quote);
    Path copy = home(request.vaultId()).resolve("sgx-quote");
    SafeFiles.replace(copy, quote);
    return List.of(
        protection == Protection.SGX
            ? Messages.get("evidence.quote")
            : Messages.get("evidence.simulated"),
        Messages.get("evidence.needsCollateral", copy),
        Messages.get("evidence.keysStay"));
  }

  /** Attaches what verifies this device's SGX quote: Intel's signed lists, in dcap-qvl's JSON. */
  public void attachCollateral(Request own, byte[] json) throws VaultException {
    try {
      applicant(own).offerCollateral(json);
    } catch (Refusal e) {
      throw new VaultException(e.getMessage());
    } catch (IOException e) {
      throw cannotExchange(e);
    }
  }

  /** Answers the challenges to this device's TPM, and returns how many were new. */
  public int answer(Request own) throws VaultException {
    try {
      return applicant(own).answer(TpmChip.OWN);
    } catch (ProtectionException | Refusal e) {
      throw new VaultException(Messages.get("evidence.unanswered", e.getMessage()));
    } catch (IOException e) {
      throw cannotExchange(e);
    }
  }

  /** How a waiting request's evidence stands with the board. It changes nothing. */
  public Finding look(Request request, Roster roster) throws VaultException {
    List<Finding> findings = new ArrayList<>();
    try {
      for (Policy policy : toShow(roster)) {
        findings.add(examiner(roster.vaultId(), policy).look(request.id()));
      }
    } catch (IOException e) {
      throw cannotExchange(e);
    }
    return worst(findings).orElseThrow();
  }

  /** The same for the device that a proposal would let in. Empty for any other proposal. */
  public Optional<Finding> look(Proposal proposal, Roster roster) throws VaultException {
    return proposal.change() instanceof Proposal.Enrol enrol
            && enrol.request() instanceof Request request
        ? Optional.of(look(request, roster))
        : Optional.empty();
  }

  /** What a member proved to this very device when it joined, if anything. */
  public Optional<Finding> recall(Member member, Roster roster) throws VaultException {
    List<Finding> findings = new ArrayList<>();
    try {
      for (Policy policy : toShow(roster)) {
        examiner(roster.vaultId(), policy).recall(member.id()).ifPresent(findings::add);
      }
    } catch (IOException e) {
      throw cannotExchange(e);
    }
    return worst(findings);
  }

  private static List<Policy> toShow(Roster roster) {
    try {
      List<Policy> policies = policiesIn(roster);
      return policies.isEmpty() ? List.of(Policy.NONE) : policies;
    } catch (Refusal _) {
      return List.of(Policy.NONE); // A list is still of use, and an approval says what is wrong.
    }
  }

  private static Optional<Finding> worst(List<Finding> findings) {
    return findings.stream().min(Comparator.comparing(Finding::state));
  }

  /**
   * Fails unless the request meets the board's policy and {@code own}, either of which may be
   * empty. It challenges a TPM the first time, and so fails until the vault has synced both ways.
   */
  public Finding require(Request request, Policy own) throws VaultException {
    List<Policy> all = new ArrayList<>(policies());
    if (all.isEmpty() || !own.isEmpty()) {
      all.add(own);
    }
    List<Finding> findings = new ArrayList<>();
    for (Policy policy : all) {
      Finding finding = demand(request, policy);
      if (!policy.isEmpty() && finding.state() != Finding.State.PROVED) {
        throw notApproved(finding, policy);
      }
      findings.add(finding);
    }
    return findings.getFirst();
  }

  /** The same for the board's policy alone, with a finding in the place of the failure. */
  public Optional<Finding> obstacle(Request request) throws VaultException {
    for (Policy policy : policies()) {
      Finding finding = demand(request, policy);
      if (finding.state() != Finding.State.PROVED) {
        return Optional.of(finding);
      }
    }
    return Optional.empty();
  }

  private Finding demand(Request request, Policy policy) throws VaultException {
    try {
      return examiner(request.vaultId(), policy).demand(request.id(), request.memberId());
    } catch (IOException e) {
      throw cannotExchange(e);
    }
  }

  private static VaultException notApproved(Finding finding, Policy policy) {
    return switch (finding.state()) {
      case REFUSED ->
          new VaultException(Reason.DAMAGED, Messages.get("notApproved.refused", finding.line()));
      case CHALLENGED -> new VaultException(Messages.get("notApproved.unanswered", finding.line()));
      case NONE ->
          new VaultException(
              Messages.get("notApproved.noEvidence", policy.hardware(), askAnew(policy)));
      default -> new VaultException(Messages.get("notApproved.unverified", finding.line()));
    };
  }

  private static String askAnew(Policy policy) {
    return Messages.get("evidence.askAnew", policy.takesTpm() ? "tpm" : "sgx");
  }

  private Applicant applicant(Request request) {
    return new Applicant(
        request.id(), requests.evidence(), EvidenceFolder.atHome(home(request.vaultId())));
  }

  private Examiner examiner(String vaultId, Policy policy) {
    return new Examiner(
        policy,
        requests.evidence(),
        EvidenceFolder.atHome(home(vaultId)),
        Dcap.installed(),
        Instant.now());
  }

  private Path home(String vaultId) {
    return vault.home.vault(vaultId);
  }

  private static String withoutEvidence(Exception why) {
    return Messages.get("evidence.none", why.getMessage());
  }

  private VaultException cannotExchange(IOException cause) {
    return VaultException.failed(Messages.get("cannot.exchange", vault.path()), cause);
  }
}
