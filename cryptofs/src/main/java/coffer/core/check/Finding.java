package coffer.core.check;

import coffer.core.store.BlockScan.Loss;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Health.Gap;
import coffer.fs.Health.Item;
import coffer.fs.Health.Severity;
import coffer.fs.Kind;
import coffer.posix.Place;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that a check has found. Each kind says what it is and, if it can be, is fixed. */
sealed interface Finding {
  Item describe();

  /** A finding that a repair can do something about. */
  sealed interface Fixable extends Finding {
    /** Never deletes. Returns what it did, for the user. */
    String fix(Repairs repairs) throws IOException;

    /** Whether fixing it gives other entries their paths, so that it has to come first. */
    default boolean restoresPaths() {
      return false;
    }
  }

  record DamagedFile(String path, Entry entry, Loss loss) implements Fixable {
    @Override
    public Item describe() {
      String fix =
          loss.readable() > 0 ? Messages.get("fix.salvage") : Messages.get("fix.quarantine");
      return item(
          "damaged-file", Severity.DAMAGE, path, entry.payload(), loss.explain(), loss.gaps(), fix);
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      String copy = loss.readable() > 0 ? repairs.salvage(path, entry, loss) : null;
      String moved = repairs.quarantine(entry, loss.version());
      return copy == null
          ? Messages.get("fixed.moved", moved)
          : Messages.get(
              loss.hasHoles() ? "fixed.salvagedWithGaps" : "fixed.salvaged", copy, moved);
    }
  }

  /** A link's target, or the id that leads to a folder's contents. */
  record DamagedEntry(String path, Entry entry, Loss loss) implements Fixable {
    @Override
    public Item describe() {
      return entry.kind() == Kind.LINK
          ? damage(
              "damaged-link",
              path,
              entry.payload(),
              Messages.get("check.link"),
              Messages.get("fix.quarantine"))
          : damage(
              "damaged-folder",
              path,
              entry.payload(),
              Messages.get("check.folderId"),
              Messages.get("fix.quarantineId"));
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      return Messages.get("fixed.moved", repairs.quarantine(entry, loss.version()));
    }
  }

  record DamagedName(String folder, Entry entry) implements Fixable {
    @Override
    public Item describe() {
      return damage(
          "damaged-name",
          folder + "/?",
          entry.payload(),
          Messages.get("check.name"),
          Messages.get("fix.rename"));
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      return Messages.get("fixed.renamed", folder, repairs.giveName(entry, entry.directory()));
    }

    @Override
    public boolean restoresPaths() {
      return true;
    }
  }

  record MissingFolder(String path, Directory directory) implements Fixable {
    @Override
    public Item describe() {
      return damage(
          "missing-folder",
          path,
          directory.regular(),
          Messages.get("check.folderMissing"),
          Messages.get("fix.emptyFolder"));
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      repairs.recreate(directory);
      return Messages.get("fixed.emptyFolder");
    }
  }

  record DamagedIdBackup(String path, Directory directory, Place backup) implements Fixable {
    @Override
    public Item describe() {
      return damage(
          "damaged-id-backup",
          path,
          backup,
          Messages.get("check.spareId"),
          Messages.get("fix.rewrite"));
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      return Messages.get("fixed.rewritten", repairs.renewBackup(directory, backup));
    }
  }

  /** Its directory is null if the folder does not hold its id, which its names depend on. */
  record OrphanedFolder(List<Place> folders, @Nullable Directory directory) implements Fixable {
    @Override
    public Item describe() {
      return damage(
          "orphaned-folder",
          "?",
          folders.getFirst(),
          Messages.get(directory == null ? "check.orphanNameless" : "check.orphan"),
          Messages.get("fix.attach", Repairs.LOST_AND_FOUND));
    }

    @Override
    public String fix(Repairs repairs) throws IOException {
      return directory != null
          ? Messages.get("fixed.attached", repairs.attach(directory))
          : Messages.get("fixed.gathered", repairs.gather(folders));
    }

    @Override
    public boolean restoresPaths() {
      return true;
    }
  }

  /** One that no repair does anything about. */
  record Noted(Item describe) implements Finding {}

  /** No fix, since it is most likely whole on another device. */
  static Finding unknownKey(String path, Place stored) {
    String problem = Messages.get("check.noKey");
    return noted("unknown-key", Severity.DAMAGE, path, stored, problem);
  }

  static Finding unreadable(String path, Place stored, IOException cause) {
    return noted(
        "unreadable",
        Severity.UNCHECKED,
        path,
        stored,
        Messages.get("check.unchecked", cause.getMessage()));
  }

  /** The next writable mount brings it back. */
  static Finding deletedInUse(String path, Directory directory) {
    String problem = Messages.get("check.deletedFolder");
    return noted("deleted-folder", Severity.CONFLICT, path, directory.place(), problem);
  }

  static Finding conflictCopy(String path, Entry entry, String origins) {
    String problem = Messages.get("check.conflict", origins);
    return noted("conflict-copy", Severity.CONFLICT, path, entry.payload(), problem);
  }

  private static Finding noted(
      String kind, Severity severity, String path, Place stored, String problem) {
    return new Noted(item(kind, severity, path, stored, problem, List.of(), null));
  }

  private static Item damage(String kind, String path, Place stored, String problem, String fix) {
    return item(kind, Severity.DAMAGE, path, stored, problem, List.of(), fix);
  }

  private static Item item(
      String kind,
      Severity severity,
      String path,
      Place stored,
      String problem,
      List<Gap> missing,
      @Nullable String fix) {
    String shown = path.isEmpty() ? "/" : path;
    return new Item(kind, severity, shown, stored.path(), problem, missing, fix, false, null, null);
  }
}
