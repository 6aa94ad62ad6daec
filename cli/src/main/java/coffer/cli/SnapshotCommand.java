package coffer.cli;

import coffer.fs.History;
import coffer.fs.SharedHistory.Snapshot;
import coffer.mount.Mounts;
import coffer.mount.Snapshots;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "snapshot",
    description = "Name a moment of a sealed vault, which every device can then go back to.",
    subcommands = {
      SnapshotCommand.Create.class,
      SnapshotCommand.Listing.class,
      SnapshotCommand.Delete.class
    })
final class SnapshotCommand {
  private SnapshotCommand() {}

  @Command(
      name = "create",
      description = {
        "Take a snapshot. It copies nothing, and no quota drops what it holds.",
        "Asks for the password only if the vault is locked."
      },
      footer = "%nExample:%n  coffer snapshot create ~/Dropbox/vault before-cleanup")
  static final class Create extends VaultCommand {
    @Parameters(index = "1", paramLabel = "NAME", description = "What to call it.")
    private String name = "";

    @Override
    boolean changesFiles() {
      return true;
    }

    @Override
    void run(DeviceHome home, Mounts mounts) throws VaultException {
      new Snapshots(home, vault, password::current).create(name);
      Coffer.say("Took the snapshot " + name + ".");
    }
  }

  @Command(
      name = "delete",
      description = {
        "Delete a snapshot, so that the quota may drop what only it holds.",
        "Asks for the password only if the vault is locked."
      },
      footer = "%nExample:%n  coffer snapshot delete ~/Dropbox/vault before-cleanup")
  static final class Delete extends VaultCommand {
    @Parameters(
        index = "1",
        paramLabel = "NAME",
        description = "As `coffer snapshot list` shows it.")
    private String name = "";

    @Override
    boolean changesFiles() {
      return true;
    }

    @Override
    void run(DeviceHome home, Mounts mounts) throws VaultException {
      new Snapshots(home, vault, password::current).delete(name);
      Coffer.say("Deleted the snapshot " + name + ".");
    }
  }

  @Command(
      name = "list",
      description = {
        "List the snapshots, oldest first.",
        "Asks for the password only if the vault is locked."
      },
      footer = "%nExample:%n  coffer snapshot list ~/Dropbox/vault --json")
  static final class Listing extends VaultCommand {
    /** The JSON output, which programs depend on: add to it, and change nothing. */
    private record Row(
        String name,
        String time,
        String device,
        String deviceName,
        boolean automatic,
        @Nullable String rootHash,
        long files,
        long bytes) {}

    @Option(names = "--json", description = "Print an array of them.")
    private boolean json;

    @Override
    void run(DeviceHome home, Mounts mounts) throws VaultException {
      List<Snapshot> all = new Snapshots(home, vault, password::current).list();
      if (json) {
        Json.print(all.stream().map(Listing::row).toList());
      } else if (all.isEmpty()) {
        Coffer.say("The vault has no snapshot. `coffer snapshot create` takes one.");
      } else {
        all.forEach(Listing::print);
      }
    }

    private static Row row(Snapshot one) {
      return new Row(
          one.name(),
          History.instant(one.time()).toString(),
          one.device(),
          one.deviceName(),
          one.automatic(),
          one.rootHash(),
          one.files(),
          one.bytes());
    }

    private static void print(Snapshot one) {
      String by =
          one.automatic()
              ? "kept by this computer, after a burst of changes or its deletion"
              : "by " + one.deviceName();
      System.out.println(Text.printable(one.name()));
      System.out.println(Text.printable("  " + Times.show(one.time()) + ", " + by));
      System.out.println(
          one.rootHash() == null
              ? "  some of its records are gone, or have not arrived"
              : "  %s, %s, root %s"
                  .formatted(
                      Text.count(one.files(), "file"), Text.size(one.bytes()), one.rootHash()));
    }
  }
}
