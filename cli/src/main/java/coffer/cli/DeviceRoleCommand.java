package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.vault.Decisions;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "role",
    description = {
      "Make a device a reader or a writer. That takes a vault with a board.",
      "Neither role gives a vote. What a reader writes counts as tampering."
    },
    footer = "%nExample:%n  coffer device role ~/Dropbox/vault ci reader")
final class DeviceRoleCommand extends VaultCommand {
  enum Role {
    READER,
    WRITER
  }

  @Parameters(
      index = "1",
      paramLabel = "DEVICE",
      description = "Its name or id, as `coffer device list` shows them.")
  private String device = "";

  @Parameters(index = "2", paramLabel = "ROLE", description = "reader or writer.")
  private Role role = Role.READER;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    Decisions decisions = DeviceCommand.sealed(vault, home).decisions();
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    boolean reader = role == Role.READER;
    Member member = decisions.assignable(device, reader);
    try (Password current = password.current()) {
      decisions.setRole(member, reader, current);
    }
    Coffer.say(member.label() + " is a " + (reader ? "reader." : "writer."));
    var _ = linked.sendRoster();
    WitnessOutput.requireTold(DeviceCommand.sealed(vault, home));
  }
}
