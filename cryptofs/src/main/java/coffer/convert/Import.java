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
import coffer.sgx.internal.Messages;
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
          Messages.get(
              source.startsWith(vault.path()) ? "import.insideVault" : "import.holdsVault",
              source,
              vault.path()));
    }
    if (home.data().startsWith(source) || home.state().startsWith(source)) {
      throw new VaultException(
          Messages.get(
              "import.holdsHome",
              source,
              home.data().startsWith(source) ? home.data() : home.state()));
    }
    List<String> names = split(to, vault.mode());
    try (PinnedFile top = PinnedFile.ofDirectory(source)) {
      if (top.list().isEmpty()) {
        throw new VaultException(Messages.get("import.empty", source));
      }
      return new Import(
          source, FolderEntry.idOf(top, top.stat()), vault.path(), names, home.state());
    } catch (PosixException e) {
      throw VaultException.failed(Messages.get("cannot.readFolder", source), e);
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
      throw VaultException.failed(Messages.get("cannot.read", source), e);
    } catch (DamageException e) {
      throw new VaultException(
          Reason.DAMAGED,
          Messages.get(
              "import.vaultDamaged", Path.of(vault).resolve(e.storedPath()), e.getMessage()));
    } catch (IOException e) {
      String why = VaultException.failed(Messages.get("cannot.write", vault), e).getMessage();
      VaultException failure = new VaultException(Messages.get("import.resumes", why));
      failure.initCause(e);
      throw failure;
    }
  }

  private Source open(Closer held) throws VaultException, IOException {
    PinnedFile top = Source.read(() -> PinnedFile.ofDirectory(Path.of(source)));
    held.register(top::close);
    if (!Source.read(() -> FolderEntry.idOf(top, top.stat())).equals(sourceId)) {
      throw new VaultException(Messages.get("import.replaced", source));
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
        throw new VaultException(Messages.get("import.notFolder", name));
      }
    }
    return at;
  }

  private VaultException keepsChanging() {
    return new VaultException(Reason.BUSY, Messages.get("import.keepsChanging", source));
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
        throw badPath(Messages.get("import.dotDot", path));
      }
      if (!Names.fits(name)) {
        throw badPath(Messages.get("import.nameTooLong", path));
      }
      if (mode == Mode.CRYPTOMATOR && !NameBytes.isText(name)) {
        throw badPath(Messages.get("import.notUtf8", path));
      }
    }
    return names;
  }

  private static VaultException badPath(String message) {
    return new VaultException(Reason.USAGE, message);
  }
}
