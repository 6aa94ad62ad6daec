package coffer.app.devices;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.key.RosterNotes;
import coffer.app.password.SecretBuffer;
import coffer.app.vaults.Concern;
import coffer.app.vaults.Requests;
import coffer.app.vaults.VaultModel;
import coffer.app.vaults.Votes;
import coffer.attest.Finding;
import coffer.fs.WitnessState;
import coffer.mount.Syncs;
import coffer.mount.Text;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sync.round.Round.Scope;
import coffer.vault.BoardText;
import coffer.vault.Decisions;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** Who can open a sealed vault, and the two changes to that which an enrolled computer makes. */
public final class DevicesModel extends Form {
  /** The roster as it was last read. {@code self} is empty if this computer has no keys. */
  public record Listing(
      Roster roster, String self, List<Request> requests, List<Concern.Proposed> proposals) {
    public Listing(Roster roster, String self, List<Request> requests) {
      this(roster, self, requests, List.of());
    }

    public boolean mayChange() {
      return roster.mayWrite(self);
    }
  }

  public final ObjectProperty<@Nullable Listing> listing = new SimpleObjectProperty<>();
  public final StringProperty code = new SimpleStringProperty("");
  public final SecretBuffer password = wiped(new SecretBuffer(), SecretBuffer::clear);

  /** What the last change did. */
  public final StringProperty result = new SimpleStringProperty("");

  private final Path path;
  private final VaultModel vault;

  public DevicesModel(VaultModel vault, Services services) {
    super(services);
    this.path = vault.path();
    this.vault = vault;
  }

  public void load() {
    services.worker().fetch(this::read, listing::set, progress::fail);
  }

  /** The code is typed rather than shown, so that it cannot be confirmed without looking. */
  public void approve(Runnable done) {
    String typedCode = code.get();
    if (typedCode.isBlank()) {
      progress.fail(new VaultException(Strings.get("approve.empty")));
      return;
    }
    change(
        (devices, typed) -> {
          if (devices.requests().isEmpty()) {
            throw new VaultException(Strings.get("approve.none"));
          }
          Request request = devices.requestWithCode(typedCode);
          requireEvidence(devices, request);
          devices.approve(request, typed);
          return Strings.get("approve.done", Text.printable(request.name()), request.code());
        },
        done);
  }

  /** It gets no keys either way. This only stops it from being shown here. */
  public void decline(String requestCode) {
    services.run(
        () -> {
          for (Request request : Requests.waiting(path, services.home())) {
            if (request.code().equals(requestCode)) {
              Requests.decline(request, services.home());
            }
          }
        },
        () -> {
          load();
          vault.safety.lookAgain();
        });
  }

  public void revoke(Member member, Runnable done) {
    change(
        (devices, typed) -> {
          Roster roster = devices.roster();
          List<String> staying =
              devices.revoke(member, typed).stream()
                  .map(one -> RosterNotes.name(one, roster))
                  .toList();
          String revoked = Strings.get("revoke.done", RosterNotes.name(member, roster));
          return staying.isEmpty()
              ? revoked
              : revoked + " " + Strings.get("revoke.staying", String.join(", ", staying));
        },
        done);
  }

  /** A yes to an enrolment takes its {@link #code}. */
  public void vote(String id, boolean yes, Runnable done) {
    String typedCode = code.get();
    change(
        (devices, typed) -> {
          Decisions decisions = services.sealed(path).decisions();
          Proposal proposal = decisions.votable(id, !yes);
          if (!yes) {
            boolean over = decisions.reject(proposal, typed).state() == Proposal.State.REJECTED;
            return Strings.get(over ? "vote.rejected" : "vote.saidNo");
          }
          if (!BoardText.isUnderstood(proposal) || BoardText.isEncrypted(proposal)) {
            throw new VaultException(Strings.get("vote.elsewhere"));
          }
          if (proposal.change() instanceof Proposal.Enrol enrol
              && enrol.request() instanceof Request request) {
            Decisions.checkCode(proposal, typedCode);
            requireEvidence(devices, request);
          }
          decisions.approve(proposal, typedCode, typed);
          return Strings.get("vote.passed");
        },
        done);
  }

  /** Forgets what was typed. */
  @Override
  public void close() {
    super.close();
    code.set("");
    progress.error.set("");
  }

  private interface Change {
    String make(Devices devices, Password password) throws VaultException;
  }

  private void change(Change change, Runnable done) {
    Password typed = password.take();
    change(
        () -> {
          try (typed) {
            return change.make(services.sealed(path).devices(), typed) + send() + untold();
          } catch (VaultException e) {
            if (e.proposal().isEmpty()) {
              throw e;
            }
            return Strings.get("vote.waits") + send();
          }
        },
        said -> {
          result.set(said);
          vault.safety.lookAgain();
          load();
          done.run();
        },
        _ -> {});
  }

  /** It may leave a challenge, which has to reach the new computer. */
  private void requireEvidence(Devices devices, Request request) throws VaultException {
    Optional<Finding> obstacle = devices.attestations().obstacle(request);
    if (obstacle.isPresent()) {
      throw new VaultException(EvidenceNote.whyNotApproved(obstacle.get()) + send());
    }
  }

  /** What to add to the result, if the other computers cannot hear of it yet. */
  private String send() {
    Syncs syncs = new Syncs(services.home(), path);
    try {
      if (syncs.link().isPresent()) {
        syncs.sync(Scope.ROSTER, null, _ -> {}).requireDone();
      }
      return "";
    } catch (VaultException _) {
      return " " + Strings.get("devices.unsent");
    }
  }

  private String untold() throws VaultException {
    return services.sealed(path).witness().state(false).filter(WitnessState::untold).isPresent()
        ? " " + Strings.get("devices.untold")
        : "";
  }

  Listing read() throws VaultException {
    Devices devices = services.sealed(path).devices();
    return new Listing(
        devices.roster(),
        devices.self().orElse(""),
        Requests.waiting(path, services.home()),
        Votes.open(services.sealed(path)));
  }
}
