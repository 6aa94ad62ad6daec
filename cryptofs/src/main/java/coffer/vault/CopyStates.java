package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.LocalState;
import coffer.journal.Journal;
import coffer.posix.Descriptor;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The copies of one vault that this device has written. Each has a state of its own, since a backup
 * has not lived through its original's crashes, and that state follows a folder that is moved.
 */
record CopyStates(Path folder) {
  static final String FOLDER = "copies";
  static final String WHERE = "where";
  private static final String UNUSED = "unused";
  private static final int MAX_PATH = 8192;
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final int PAUSES = 200;

  static CopyStates of(DeviceHome home, String vaultId) {
    return new CopyStates(home.vault(vaultId).resolve(FOLDER));
  }

  LocalState toRead(Path vault) throws IOException {
    return LocalState.toRead(stateOf(vault));
  }

  /** It need not exist. */
  Path stateOf(Path vault) throws IOException {
    return find(vault).orElse(fresh(vault));
  }

  /**
   * Whether this device has written the vault elsewhere, and that has not simply been moved here.
   */
  boolean isSecond(Path vault) throws IOException {
    for (Path state : find(vault).isEmpty() ? SafeFiles.list(folder) : List.<Path>of()) {
      if (where(state).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Makes the copy in which this device has joined the one that it writes, unless it has another. A
   * backup that happened to be unlocked first would otherwise become that.
   */
  void claimFirst(Path vault) throws VaultException {
    try {
      if (find(vault).isEmpty() && !isSecond(vault)) {
        toWrite(vault).close();
        SafeFiles.replace(find(vault).orElseThrow().resolve(UNUSED), new byte[0]);
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.write", folder), e);
    }
  }

  /** Waits a while for a process that has lost its mount and is still finishing. */
  LocalState toWrite(Path vault) throws VaultException {
    try {
      Path state = SafeFiles.createPrivateDirectories(find(vault).orElse(fresh(vault)));
      for (int pause = 0; pause < PAUSES; pause++) {
        LocalState local = LocalState.toWrite(state);
        if (local != null) {
          return claim(local, state, vault);
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
    } catch (IOException e) {
      VaultException cause = VaultException.failed(Messages.get("cannot.write", folder), e);
      throw new VaultException(Messages.get("copy.readOnlyOpens", cause.getMessage()));
    }
    throw new VaultException(Reason.BUSY, Messages.get("vault.unlockedElsewhere", vault));
  }

  private static LocalState claim(LocalState local, Path state, Path vault) throws IOException {
    try {
      if (!where(state).equals(Optional.of(vault))) {
        SafeFiles.replace(state.resolve(WHERE), vault.toString().getBytes(UTF_8));
      }
      Files.deleteIfExists(state.resolve(UNUSED));
      return local;
    } catch (IOException e) {
      local.close();
      throw e;
    }
  }

  /**
   * This copy's own state; or else that of one which is no longer where it was, or which this
   * device has only joined in and is no further on.
   */
  private Optional<Path> find(Path vault) throws IOException {
    Path moved = null;
    for (Path state : SafeFiles.list(folder)) {
      Optional<Path> where = where(state);
      if (where.equals(Optional.of(vault))) {
        return Optional.of(state);
      }
      if (where.isPresent()
          && (Vault.exists(where.get())
              ? Files.exists(state.resolve(UNUSED)) && hasAllRecords(vault, where.get())
              : isUpToDate(vault, state))) {
        moved = state;
      }
    }
    return Optional.ofNullable(moved);
  }

  private static boolean hasAllRecords(Path copy, Path original) throws IOException {
    for (String folder : List.of("roster", "journal")) {
      for (Path record : SafeFiles.list(original.resolve(folder))) {
        if (!Files.exists(copy.resolve(original.relativize(record)))) {
          return false;
        }
      }
    }
    return true;
  }

  /** A backup is not its original, even while the original's drive is unplugged. */
  private static boolean isUpToDate(Path vault, Path state) throws IOException {
    try (Descriptor opened = Descriptor.openDirectory(vault)) {
      return Journal.hasLatestOf(opened.place(), state);
    }
  }

  /** The same in two processes that both find none, so that one lock keeps them apart. */
  private Path fresh(Path vault) {
    for (int attempt = 0; ; attempt++) {
      String name = Hashing.sha256().hashString(attempt + " " + vault, UTF_8).toString();
      Path state = folder.resolve(name.substring(0, 16));
      if (!Files.exists(state.resolve(WHERE))) {
        return state;
      }
    }
  }

  private static Optional<Path> where(Path state) throws IOException {
    return readPath(state.resolve(WHERE)).map(Path::of);
  }

  static Optional<String> readPath(Path file) throws IOException {
    return SafeFiles.readIfPlain(file, MAX_PATH).map(bytes -> new String(bytes, UTF_8));
  }
}
