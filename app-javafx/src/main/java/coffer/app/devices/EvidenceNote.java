package coffer.app.devices;

import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.ui.Ui;
import coffer.attest.Finding;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.vault.Attestations;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.scene.Node;
import javafx.scene.layout.VBox;

/** What a computer has proved of its hardware, or only claims. It takes no room if neither. */
final class EvidenceNote {
  private interface Question {
    Optional<Finding> ask(Devices devices, Attestations attestations) throws VaultException;
  }

  private EvidenceNote() {}

  static Node ofRequest(String code, Path vault, Services services) {
    return following(
        vault,
        services,
        (devices, attestations) -> {
          for (Request request : devices.requests()) {
            if (request.hasCode(code)) {
              return Optional.of(attestations.look(request, devices.roster()));
            }
          }
          return Optional.empty();
        });
  }

  static Node ofProposal(String id, Path vault, Services services) {
    return following(
        vault,
        services,
        (devices, attestations) -> {
          Optional<Proposal> found =
              services.sealed(vault).decisions().board().flatMap(board -> board.proposal(id));
          return found.isEmpty()
              ? Optional.empty()
              : attestations.look(found.get(), devices.roster());
        });
  }

  static Node ofMember(Member member, Roster roster, Path vault, Services services) {
    return following(vault, services, (_, attestations) -> attestations.recall(member, roster));
  }

  static String whyNotApproved(Finding finding) {
    return switch (finding.state()) {
      case NONE -> Strings.get("evidence.needed.none");
      case CHALLENGED -> Strings.get("evidence.needed.answer");
      case CLAIMED -> Strings.get("evidence.needed.unverified");
      case REFUSED, PROVED -> Strings.get("evidence.needed", text(finding));
    };
  }

  static String text(Finding finding) {
    String hardware =
        finding.chip() instanceof String chip
            ? Words.comparable(Strings.get("evidence.tpm", chip))
            : Strings.get("evidence.sgx");
    return switch (finding.state()) {
      case NONE -> "";
      case CLAIMED -> Strings.get("evidence.claimed", hardware);
      case CHALLENGED -> Strings.get("evidence.challenged", hardware);
      case PROVED -> Strings.get("evidence.proved", Words.comparable(finding.detail()));
      case REFUSED -> Strings.get("evidence.refused", Words.comparable(finding.detail()));
    };
  }

  private static Node following(Path vault, Services services, Question question) {
    StringProperty text = new SimpleStringProperty("");
    Poll<String> poll =
        new Poll<>(
            services.worker(),
            Duration.ofSeconds(3),
            50,
            () ->
                () -> {
                  Devices devices = services.sealed(vault).devices();
                  return question
                      .ask(devices, devices.attestations())
                      .map(EvidenceNote::text)
                      .orElse("");
                },
            text::set,
            problem -> text.set(Words.plain(problem.getMessage())));
    // A hidden node is never in view, so the box around it does the asking.
    Node box = new VBox(Ui.when(text.isNotEmpty(), Ui.text(text, "note")));
    Ui.whileInView(box, poll::tick);
    return box;
  }
}
