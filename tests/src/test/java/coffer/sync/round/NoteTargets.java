package coffer.sync.round;

import static coffer.fuzz.Target.QUICK;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.sync.remote.Remote;
import coffer.vault.Mode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPOutputStream;

/** Another computer's notes, which nobody signs. */
public final class NoteTargets {
  private static final String FILE = "d/AB/" + "C".repeat(30) + "/AAAAAAAAAAAAAAAAAAAAAAAA.c9r";
  private static final String NOTE =
      "0000000000000001 76 0000000000000002 %s\n? %s\n".formatted(FILE, FILE);

  private final LocalSide side;
  private final Notes notes;
  private int number;

  private NoteTargets(Path folder) throws IOException {
    Path vault = Files.createDirectories(folder.resolve("vault"));
    StateTable table = new StateTable(folder.resolve("state.db"), true);
    side =
        new LocalSide(
            vault, Descriptor.openDirectory(vault).place(), Mode.SEALED, table, null, _ -> {});
    notes = new Notes(side);
  }

  public static List<Target> of(Path work) throws IOException {
    NoteTargets targets = new NoteTargets(work.resolve("notes"));
    return List.of(new Target("sync-note", QUICK, List.of(NOTE.getBytes(UTF_8)), targets::note));
  }

  private boolean note(byte[] input) throws IOException {
    String path = "sync/0123456789abcdef-" + ++number + ".log";
    NoteFiles files = new NoteFiles(side, /* remote= */ null, notes);
    files.unread(List.of(new Remote.Item(path, false, input.length, 1)));
    Path inbox = side.path.resolve(WorkFolder.INBOX).resolve(path);
    Files.createDirectories(inbox.getParent());
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(inbox))) {
      out.write(input);
    }
    side.together(() -> files.read(/* withRecords= */ true));
    List<String> taken = side.table.index.query("SELECT path FROM notes", row -> row.text(0));
    side.table.update("DELETE FROM notes");
    assert taken.stream().allMatch(one -> side.path.resolve(one).normalize().startsWith(side.path))
        : taken;
    return !taken.isEmpty();
  }
}
