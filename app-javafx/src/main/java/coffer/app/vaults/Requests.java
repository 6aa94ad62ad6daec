package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.sgx.Board;
import coffer.sgx.Proposal;
import coffer.sgx.Request;
import coffer.vault.DeviceHome;
import coffer.vault.Enrolment;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The requests to join that this computer could approve. A computer that is waiting puts its
 * request back if that goes, so declining is remembered here, by the request's code. Reading and
 * declining block.
 */
public final class Requests {
  private static final int SHOWN = 5;

  private Requests() {}

  /** Oldest first. */
  public static List<Request> waiting(Path vault, DeviceHome home) throws VaultException {
    if (Vault.at(vault, home) instanceof SealedVault sealed
        && sealed.devices().enrolment() == Enrolment.ENROLLED
        && !sealed.isReader()) {
      List<Request> all = sealed.devices().requests();
      Set<String> proposed = all.isEmpty() ? Set.of() : proposed(sealed);
      return all.stream()
          .filter(request -> !proposed.contains(request.memberId()))
          .filter(request -> !Files.exists(folder(home).resolve(request.code())))
          .toList();
    }
    return List.of();
  }

  /** The newest few. */
  public static List<Concern.Joining> shown(List<Request> waiting) {
    return waiting.reversed().stream()
        .limit(SHOWN)
        .map(one -> new Concern.Joining(one.name(), one.time(), one.code()))
        .toList();
  }

  public static void decline(Request request, DeviceHome home) throws VaultException {
    try {
      Files.write(
          SafeFiles.createPrivateDirectories(folder(home)).resolve(request.code()), new byte[0]);
    } catch (IOException e) {
      throw VaultException.failed(Strings.get("cannot.save", folder(home)), e);
    }
  }

  /** Those show as proposals. */
  private static Set<String> proposed(SealedVault vault) throws VaultException {
    Set<String> members = new HashSet<>();
    for (Proposal one : vault.decisions().board().map(Board::proposals).orElse(List.of())) {
      if (one.state() == Proposal.State.OPEN && one.change() instanceof Proposal.Enrol enrol) {
        members.add(enrol.member());
      }
    }
    return members;
  }

  private static Path folder(DeviceHome home) {
    return home.state().resolve("app/declined");
  }
}
