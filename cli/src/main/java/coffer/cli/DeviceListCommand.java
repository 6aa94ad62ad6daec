package coffer.cli;

import coffer.attest.Finding;
import coffer.mount.Text;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.vault.DeviceHome;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "list",
    description = "Show a vault's devices, recovery keys and waiting requests. Needs no password.",
    footer = "%nExample:%n  coffer device list ~/Dropbox/vault")
final class DeviceListCommand implements Callable<Integer> {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  private record Report(String vaultId, List<Listed> members, List<Waiting> requests) {}

  private record Listed(
      String id,
      String kind,
      String name,
      String state,
      boolean thisDevice,
      String added,
      String addedBy,
      @Nullable String revoked,
      @Nullable String revokedBy,
      @Nullable String role,
      boolean onBoard,
      @Nullable Finding attestation) {}

  private record Waiting(String code, String name, String time, @Nullable Finding attestation) {}

  @Parameters(paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Option(names = "--json", description = "Print one object.")
  private boolean json;

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    Devices devices = DeviceCommand.sealed(vault, home).devices();
    new LinkedVault(home, vault).fetchRoster();
    Roster roster = devices.roster();
    String self = devices.self().orElse("");
    List<Request> requests = devices.requests();
    EvidenceNotes evidence = new EvidenceNotes(devices, roster, requests);
    if (json) {
      printJson(roster, self, requests, evidence);
    } else {
      print(roster, self, requests, evidence);
    }
    if (devices.lacksRecoveryKey()) {
      Coffer.say(
          "This vault has no recovery key any more, so nothing is written in it. Make one now:"
              + " `coffer recovery-key --replace`.");
    }
    return ExitCode.DONE;
  }

  private static void printJson(
      Roster roster, String self, List<Request> requests, EvidenceNotes evidence) {
    Report report =
        new Report(
            roster.vaultId(),
            roster.members().stream()
                .map(member -> listed(member, roster, self, evidence))
                .toList(),
            requests.stream()
                .map(r -> new Waiting(r.code(), r.name(), r.time().toString(), evidence.of(r.id())))
                .toList());
    Json.print(report);
  }

  private static Listed listed(Member member, Roster roster, String self, EvidenceNotes evidence) {
    Member.Act revoked = member.revoked();
    return new Listed(
        member.id(),
        member.role() == Member.Role.DEVICE ? "device" : "recovery-key",
        member.name(),
        member.state().toString(),
        member.id().equals(self),
        member.added().time().toString(),
        member.added().by(),
        revoked == null ? null : revoked.time().toString(),
        revoked == null ? null : revoked.by(),
        member.role() != Member.Role.DEVICE
            ? null
            : roster.isReader(member.id()) ? "reader" : "writer",
        member.isActive() && roster.board() instanceof Board board && board.seats(member.id()),
        evidence.of(member.id()));
  }

  private static void print(
      Roster roster, String self, List<Request> requests, EvidenceNotes evidence) {
    row("ID", "KIND", "STATE", "SINCE", "BY", "NAME");
    for (Member member : roster.members()) {
      Member.Act last = member.lastAct();
      row(
          member.shortId(),
          member.id().equals(self)
              ? "this device"
              : member.role() == Member.Role.DEVICE ? "device" : "recovery key",
          member.isActive() && roster.isReader(member.id()) ? "reader" : member.state().toString(),
          day(last.time()),
          roster.member(last.by()).map(Member::shortId).orElse(""),
          member.name());
      evidence.print(member.id());
    }
    for (Request request : requests) {
      row("-", "request", "waiting", day(request.time()), "-", request.name());
      evidence.print(request.id());
    }
  }

  /** The name, which others choose, comes last, where it cannot pass for another column. */
  private static void row(
      String id, String kind, String state, String day, String by, String name) {
    String line = "%-8s  %-12s  %-7s  %-10s  %-8s  %s".formatted(id, kind, state, day, by, name);
    System.out.println(Text.printable(line).stripTrailing());
  }

  private static String day(Instant time) {
    return time.atZone(ZoneId.systemDefault()).toLocalDate().toString();
  }
}
