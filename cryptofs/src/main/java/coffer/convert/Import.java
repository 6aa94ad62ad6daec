package coffer.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.Names;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Meter;
import coffer.posix.Descriptor;
import coffer.posix.PinnedFile;
import coffer.posix.PosixException;
import coffer.sgx.NameBytes;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * Copies what a folder holds into a vault. It only reads the first, and loses nothing in the
 * second. One process may {@link #plan} it and another {@link #run} it, by way of JSON.
 */
public final class Import {
  private static final String GOES_ON = " The import will go on from where it stopped.";

  private final String source;
  private final Original.Id sourceId;
  private final String vault;
  private final List<String> to;
  private final String state;

  private Import(Path source, Original.Id sourceId, Path vault, List<String> to, Path state) {
    this.source = source.toString();
    this.sourceId = sourceId;
    this.vault = vault.toString();
    this.to = to;
    this.state = state.toString();
  }

  /**
   * Refuses all that can be refused without a password.
   *
   * @param to a folder's path from the top of the vault
   */
  public static Import plan(Path folder, Vault vault, String to, DeviceHome home)
      throws VaultException {
    Path source = SafeFiles.canonical(folder);
    if (source.startsWith(vault.path()) || vault.path().startsWith(source)) {
      throw new VaultException(
          source
              + (source.startsWith(vault.path()) ? " is part of" : " holds")
              + " the vault's own folder, "
              + vault.path()
              + ". Import a folder beside that.");
    }
    if (home.data().startsWith(source) || home.state().startsWith(source)) {
      throw new VaultException(
          source
              + " holds this device's own keys or notes ("
              + (home.data().startsWith(source) ? home.data() : home.state())
              + "), which an import changes. Import the folders beside that, each with --to.");
    }
    List<String> names = split(to, vault.mode());
    try (PinnedFile top = PinnedFile.ofDirectory(source)) {
      if (top.list().isEmpty()) {
        throw new VaultException(
            source + " is empty. If something should be mounted there, mount it and try again.");
      }
      return new Import(
          source, FolderEntry.idOf(top, top.stat()), vault.path(), names, home.state());
    } catch (PosixException e) {
      throw VaultException.cannot("read the folder " + source, e);
    }
  }

  /** Copies what the vault lacks. It is all on the disk when this returns. */
  public Outcome run(CryptoFileSystem fs, Meter meter) throws VaultException {
    try (Closer held = Closer.create()) {
      Source from = open(held);
      OpenEntry top = makeFolders(fs, held);
      String key =
          Hashing.sha256()
              .hashString(vault + '\0' + source + '\0' + top.stat().lastingInode(), UTF_8)
              .toString();
      Path log = SafeFiles.createPrivateDirectories(Path.of(state, "imports")).resolve(key);
      Descriptor stored = held.register(Descriptor.openDirectory(Path.of(vault)));
      CopyLog copyLog = held.register(new CopyLog(log, stored));
      Target target = Target.ofImport(top, Path.of(vault), key.substring(0, 8), copyLog);
      Outcome outcome = Passes.run(from, target, meter).orElseThrow(this::keepsChanging);
      fs.flush();
      stored.syncFileSystem();
      return outcome;
    } catch (Source.Unreadable e) {
      throw VaultException.cannot("read " + source, e);
    } catch (DamageException e) {
      throw new VaultException(
          Reason.DAMAGED,
          "The vault is damaged at "
              + Path.of(vault).resolve(e.storedPath())
              + ": "
              + e.getMessage()
              + ". Let it finish syncing or run `coffer check` on it, and try again."
              + GOES_ON);
    } catch (IOException e) {
      throw new VaultException(
          VaultException.cannot("write to " + vault, e).getMessage() + GOES_ON);
    }
  }

  private Source open(Closer held) throws VaultException, IOException {
    PinnedFile top = Source.read(() -> PinnedFile.ofDirectory(Path.of(source)));
    held.register(top::close);
    if (!Source.read(() -> FolderEntry.idOf(top, top.stat())).equals(sourceId)) {
      throw new VaultException(
          source
              + " has just been replaced, or the vault's process sees another folder there. Lock"
              + " the vault if it is unlocked, and try again.");
    }
    try (PinnedFile stored = PinnedFile.ofDirectory(Path.of(vault))) {
      Original.Id own = FolderEntry.idOf(stored, stored.stat());
      return () -> FolderEntry.of(top, own);
    }
  }

  private OpenEntry makeFolders(CryptoFileSystem fs, Closer held)
      throws VaultException, IOException {
    OpenEntry at = OpenEntry.root(fs);
    for (String name : to) {
      OpenEntry next = at.child(name);
      if (next == null) {
        at.makeWritable();
        next =
            new OpenEntry(
                fs, fs.namespace().createDirectory(at.node(), name, 0755, at.stat().owner()));
        at.undoMakeWritable();
      }
      at = held.register(next);
      if (!at.stat().isDirectory()) {
        throw new VaultException(
            "In the vault, \"" + name + "\" is not a folder. Choose another path to import to.");
      }
    }
    return at;
  }

  private VaultException keepsChanging() {
    return new VaultException(
        Reason.BUSY,
        source + " keeps changing. Close the programs that write to it, and try again." + GOES_ON);
  }

  private static List<String> split(String path, Mode mode) throws VaultException {
    List<String> names =
        Splitter.on('/')
            .omitEmptyStrings()
            .splitToStream(path)
            .filter(name -> !name.equals("."))
            .toList();
    for (String name : names) {
      if (name.equals("..")) {
        throw badPath(path, "it has \"..\" in it. Give a path from the top of the vault.");
      }
      if (!Names.fits(name)) {
        throw badPath(path, "a name in it has more than 255 bytes. Choose a shorter one.");
      }
      if (mode == Mode.CRYPTOMATOR && !NameBytes.isText(name)) {
        throw badPath(path, "a Cryptomator vault's names are UTF-8. Choose one that is.");
      }
    }
    return names;
  }

  private static VaultException badPath(String path, String why) {
    return new VaultException(Reason.USAGE, "Cannot import to " + path + ": " + why);
  }
}
