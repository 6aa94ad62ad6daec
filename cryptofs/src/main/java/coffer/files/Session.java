package coffer.files;

import coffer.fs.Alert;
import coffer.fs.Run;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.TextCipher;
import coffer.vault.VaultException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One command's use of an unlocked vault, in this process or in the vault's. One thread at a time
 * may use it. Paths are from the top of the vault, and links on them are followed within it.
 *
 * <p>Every argument and result crosses the control socket as JSON, but for a sink or a source.
 */
public interface Session extends AutoCloseable {
  /** What a session needs. */
  enum Access {
    /** It takes no lock, and so keeps nobody out. */
    READ,
    WRITE,
    /** It only reads if the vault or the home is read-only, or this device has been revoked. */
    WRITE_IF_POSSIBLE
  }

  /** Takes a file's contents, a part at a time. */
  interface Sink {
    /** The buffer is a direct one, and only lent. */
    void take(ByteBuffer bytes) throws VaultException;
  }

  /** Gives a file's contents, a part at a time. */
  interface Source {
    /** Puts nothing there only at the end. */
    void fill(ByteBuffer room) throws VaultException;
  }

  /** A folder's entries by name, and what is wrong with those that had to be left out. */
  record Listing(List<Entry> entries, List<String> damage) {}

  /** Null if nothing is there, and nothing should be. With {@code follow}, it is never a link. */
  @Nullable Entry find(Moment moment, String path, boolean follow) throws VaultException;

  Listing list(Moment moment, String path) throws VaultException;

  /** The sink gets only what has been authenticated, but may have had some before a failure. */
  void read(Moment moment, String path, Sink sink) throws VaultException;

  /** Those that a mount would show after the same calls, now or once it had waited for sync. */
  List<Alert> alerts() throws VaultException;

  List<SharedHistory.Snapshot> snapshots() throws VaultException;

  /**
   * Gives the path its contents all at once, when they are durable, and makes any missing folders.
   * A file that it replaces hands on its mode and its extended attributes.
   *
   * @return false if a file is there that it may not replace
   */
  boolean write(String path, int mode, boolean replace, Source source) throws VaultException;

  /** Leaves one that is there as it is. */
  void makeFolder(String path, int mode) throws VaultException;

  /** In place of any file or link. */
  void makeLink(String path, String target) throws VaultException;

  /** Leaves anything else as it is. */
  void removeAnyLink(String path) throws VaultException;

  /** Makes a hidden folder, and returns its path. Closing deletes it, unless it is published. */
  String draftFolder() throws VaultException;

  /** Renames a draft to a path that is free, or is an empty folder. */
  void publish(String draft, String path) throws VaultException;

  /** Returns once all changes are durable and recorded, and any mount shows them. */
  void commit() throws VaultException;

  Standing standing() throws VaultException;

  /** See {@link TextCipher}. */
  String encrypt(String text) throws VaultException;

  /** Null unless it authenticates. */
  @Nullable String decrypt(String encrypted) throws VaultException;

  /** Adds it to a sealed vault's audit trail, durably. */
  void record(Run run) throws VaultException;

  /** Whether the audit trail has a build of that device's with this hash. */
  boolean hasBuild(String deviceId, String hash) throws VaultException;

  /** This device's DSSE signature on an in-toto statement: r and s, in hex. */
  String signStatement(String statement) throws VaultException;

  /** Locks the vault, if it was unlocked for this. */
  @Override
  void close() throws VaultException;
}
