package coffer.cli;

import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.vault.Attestations;
import coffer.vault.Devices;
import coffer.vault.Enrolment;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The part of {@code device request} that proves this device's hardware. */
final class EvidenceOptions {
  private static final Duration POLL = Duration.ofSeconds(2);

  @Option(
      names = "--no-evidence",
      description = "Say nothing of this device's TPM or SGX, whose certificate identifies it.")
  private boolean none;

  @Option(
      names = "--sgx-collateral",
      paramLabel = "FILE",
      description = "Attach Intel's signed lists for this device's SGX quote, in dcap-qvl's JSON.")
  private @Nullable Path collateral;

  @Option(
      names = "--wait",
      description = "Stay until this device is approved, and answer challenges to its TPM.")
  private boolean waits;

  private final Set<String> warned = new HashSet<>();

  Attestations.Offer request(Devices devices, String name, Protection protection, Password password)
      throws VaultException {
    return none
        ? new Attestations.Offer(
            devices.request(name, protection, password), null, false, List.of())
        : devices.attestations().request(name, protection, password);
  }

  /** For a request that an earlier command has made. */
  void recall(Devices devices, Request request) throws VaultException {
    Optional<String> offered = devices.attestations().offered(request);
    if (none && offered.isPresent()) {
      throw Coffer.misuse("The waiting request has evidence already. To ask without, add --again.");
    }
    Coffer.say(offered.orElse("It offers no evidence of its hardware."));
  }

  /** Brings a waiting request's evidence up to date. False if it cannot be approved as it is. */
  boolean complete(Devices devices, Request request) throws VaultException {
    if (collateral != null) {
      devices.attestations().attachCollateral(request, AttestationOptions.read(collateral));
      Coffer.say("Attached the collateral.");
    }
    answer(devices, request);
    List<String> shortfall = devices.attestations().shortfall(request);
    shortfall.forEach(Coffer::say);
    return shortfall.isEmpty();
  }

  void awaitApproval(Devices devices, Request request, LinkedVault linked) throws VaultException {
    if (!waits) {
      return;
    }
    Coffer.say("Waiting for the approval. Ctrl-C stops that, and the request stays.");
    System.out.flush();
    while (devices.pending().filter(own -> own.id().equals(request.id())).isPresent()) {
      answer(devices, request);
      Uninterruptibles.sleepUninterruptibly(POLL);
      linked.fetchRoster(); // It also sends the answers.
    }
    if (devices.enrolment() != Enrolment.ENROLLED) {
      throw new VaultException(
          Reason.NOT_ENROLLED,
          "This request no longer waits, and this device is not enrolled. See `coffer device"
              + " list`.");
    }
    Coffer.say("Approved. Open the vault with `coffer mount`.");
  }

  /** While it waits, a busy chip or one bad challenge must not end the answers to the others. */
  private void answer(Devices devices, Request request) throws VaultException {
    try {
      if (devices.attestations().answer(request) > 0) {
        Coffer.say("This device's TPM has answered a challenge, so the approval can go on.");
      }
    } catch (VaultException e) {
      if (!waits) {
        throw e;
      }
      if (warned.add(String.valueOf(e.getMessage()))) {
        Coffer.say("Warning: " + e.getMessage());
      }
    }
  }
}
