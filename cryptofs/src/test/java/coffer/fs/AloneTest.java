package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.crash.Crash;
import coffer.core.crash.CrashRecovery;
import coffer.core.crash.UndoLog;
import coffer.core.crash.UndoSegment;
import coffer.core.history.HistoryService;
import coffer.core.history.Recorder;
import coffer.core.integrity.JournalObserver;
import coffer.core.integrity.OpenAlerts;
import coffer.core.nodes.AttributeKeeper;
import coffer.core.nodes.DeletedFolders;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.LinkIndex;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.TreeObserver;
import coffer.core.nodes.VersionKeeper;
import coffer.core.store.Directory;
import coffer.core.store.Names;
import coffer.core.store.StateFolder;
import coffer.core.store.Storage;
import coffer.core.view.PathLocator;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.journal.Journal;
import coffer.posix.Descriptor;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Crash safety, the journal and the history, each on a tree that has neither of the other two. */
class AloneTest {
  private static final Owner US = new Owner(Owner.processUser(), 0);
  private static final int BLOCK = 32 << 10;
  // Large enough for the history to keep only the blocks that change.
  private static final byte[] OLD = Tree.random(20 * BLOCK);
  private static final DeletedFolders.Memory NO_MEMORY =
      new DeletedFolders.Memory() {
        @Override
        public Collection<Directory> stranded() {
          return List.of();
        }

        @Override
        public Spot formerPlace(Directory directory) {
          return null;
        }

        @Override
        public boolean wasEmptied(Directory directory) {
          return false;
        }
      };

  @TempDir private Path folder;
  private final List<DamageException> reported = new CopyOnWriteArrayList<>();
  private final NodeTable nodes = new NodeTable();
  private Keys keys;
  private Path path;
  private Path state;
  private Descriptor vault;
  private Storage plain;
  private View view;

  @BeforeEach
  void makeVault() throws Exception {
    keys = new Keys(Mode.SEALED, folder);
    path = keys.newVault(folder.resolve("vault"));
    state = Files.createDirectory(folder.resolve("state"));
    vault = Descriptor.openDirectory(path);
    plain = new Storage(vault, keys.format);
    view = new View(plain, Names.Recorded.NONE, reported::add);
  }

  @AfterEach
  void close() throws IOException {
    view.links.close();
    vault.close();
    keys.close();
  }

  @ParameterizedTest(name = "inode numbers last: {0}")
  @ValueSource(booleans = {true, false})
  void theUndoLogMendsATornBlock(boolean inodesLast) throws IOException {
    try (Descriptor local = Descriptor.openDirectory(state)) {
      Place place = local.place().resolve("undo");
      place.mkdir(0700);
      UndoLog log =
          new UndoLog(
              vault, keys.format.cryptor(), plain.structure, place, List.of(), reported::add);
      log.start(() -> () -> this);
      FileTree tree =
          tree(
              new Storage(vault, keys.format, plain.structure, log),
              TreeObserver.NONE,
              VersionKeeper.NONE);
      Path stored = create(tree);
      log.checkpoint();
      log.keepAll(); // So that no timely checkpoint drops what the crash is to leave.
      editSecondBlock(tree);
      log.abandon();
      byte[] torn = Files.readAllBytes(stored);
      torn[BLOCK + BLOCK / 2] ^= 1;
      Files.write(stored, torn);
      // A shorter version with the same header, as a conflict copy can be.
      Path copy = Path.of(stored.toString().replace(".c9r", " (1).c9r"));
      byte[] shorter = Arrays.copyOf(torn, (int) plain.geometry.offsetOfBlock(1));
      if (!inodesLast) {
        // As after a power cut on FAT: another number, and a time before the log starts.
        Files.write(copy, shorter);
        Files.move(
            Files.copy(stored, state.resolve("copy")), stored, StandardCopyOption.REPLACE_EXISTING);
        for (String name : place.list().stream().filter(UndoSegment::isName).toList()) {
          try (FileChannel segment =
              FileChannel.open(state.resolve("undo/" + name), StandardOpenOption.WRITE)) {
            segment.write(
                ByteBuffer.allocate(8).putLong(0, System.currentTimeMillis() + 60_000), 8);
          }
        }
      }
      assertThatThrownBy(() -> read(tree)).isInstanceOf(DamageException.class);

      try (Crash crash = new Crash(place)) {
        assertThat(
                new CrashRecovery(plain, crash, inodesLast, state.resolve("torn"), reported::add)
                    .settle())
            .isTrue();
      }

      if (!inodesLast) {
        assertThat(copy).hasBinaryContent(shorter);
      }
      assertThat(read(tree)).isEqualTo(OLD);
      assertThat(reported).isEmpty();
    }
  }

  @Test
  void theJournalRefusesAnOldVersion() throws IOException {
    try (Journal journal =
        new Journal(vault.place(), state, keys.format.cryptor(), keys.format.notary())) {
      JournalObserver observer =
          new JournalObserver(plain, view, nodes, journal, new OpenAlerts(state), reported::add);
      FileTree tree = tree(plain, observer, VersionKeeper.NONE);
      Path stored = create(tree);
      observer.cut().run();
      byte[] before = Files.readAllBytes(stored);
      byte[] edited = editSecondBlock(tree);
      observer.cut().run();
      assertThat(read(tree)).isEqualTo(edited);
      assertThat(reported).isEmpty();

      Files.write(stored, before);

      assertThatThrownBy(() -> read(tree))
          .isInstanceOfSatisfying(
              DamageException.class,
              e -> assertThat(e.category()).isEqualTo(DamageException.Category.VIOLATION));
    }
  }

  @Test
  void theHistoryRestoresAnOldVersion() throws IOException {
    try (StateFolder local = new StateFolder(state, null);
        Recorder recorder =
            new Recorder(path, plain, view, nodes, null, local, false, reported::add)) {
      FileTree tree = tree(plain, TreeObserver.NONE, recorder);
      recorder.start(false);
      create(tree);
      byte[] edited = editSecondBlock(tree);
      assertThat(read(tree)).isEqualTo(edited);

      new HistoryService(tree, recorder)
          .restore(new History.Wish("file", null, null, null), () -> {});

      assertThat(read(tree)).isEqualTo(OLD);
      assertThat(reported).isEmpty();
    }
  }

  private FileTree tree(Storage storage, TreeObserver observer, VersionKeeper versions)
      throws IOException {
    return new FileTree(
        path,
        storage,
        view,
        nodes,
        new FileTree.Features(observer, versions, NO_MEMORY, AttributeKeeper.NONE, LinkIndex.NONE),
        false,
        reported::add);
  }

  /** Returns the stored file. */
  private Path create(FileTree tree) throws IOException {
    try (FileHandle file = tree.namespace.createFile(tree.root, "file", 0644, US).handle()) {
      file.write(0, ByteBuffer.wrap(OLD));
    }
    return path.resolve(new PathLocator(view).toStored("file"));
  }

  /** Returns what the file holds now. */
  private static byte[] editSecondBlock(FileTree tree) throws IOException {
    byte[] edited = OLD.clone();
    edited[BLOCK] ^= 1;
    try (FileHandle file = tree.namespace.lookup(tree.root, "file").node().open(true, false)) {
      file.write(BLOCK, ByteBuffer.wrap(edited, BLOCK, 1));
    }
    return edited;
  }

  private static byte[] read(FileTree tree) throws IOException {
    try (FileHandle file = tree.namespace.lookup(tree.root, "file").node().open(false, false)) {
      return Tree.read(file);
    }
  }
}
