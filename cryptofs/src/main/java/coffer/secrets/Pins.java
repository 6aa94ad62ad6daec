package coffer.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.files.Session;
import coffer.internal.JsonFormats;
import coffer.internal.WholeFiles;
import coffer.sgx.NameBytes;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The policies that this device has taken. Their names and texts are encrypted as names are. A
 * vault's key alone tells its pins from another's: a member can change all else about a vault.
 */
final class Pins {
  private record Stored(String name, List<TextFile> files) {}

  private final Session session;
  private final Path folder;
  private final Path keyNote;

  Pins(Session session, Path data, Path vault) {
    this.session = session;
    folder = data.resolve("policies");
    keyNote =
        folder.resolve(
            "key-" + Hashing.sha256().hashString(SafeFiles.canonical(vault).toString(), UTF_8));
  }

  /** Empty if there is none. A damaged one has no files, and so differs from every policy. */
  Optional<Pin> find(String name) throws VaultException {
    Path file = file(name);
    try {
      String json = session.decrypt(new String(Files.readAllBytes(file), UTF_8));
      Stored stored = json == null ? null : JsonFormats.COMPACT.fromJson(json, Stored.class);
      return Optional.of(
          new Pin(stored != null && stored.name.equals(name) ? stored.files : List.of()));
    } catch (NoSuchFileException _) {
      return Optional.empty();
    } catch (IOException e) {
      throw VaultException.cannot("read " + file, e);
    }
  }

  /** Whoever knows a Cryptomator vault's password can give it a new key, and so shed its pins. */
  boolean hadAnotherKey() throws VaultException {
    try {
      return !session.standing().isSealed()
          && Files.exists(keyNote)
          && session.decrypt(new String(Files.readAllBytes(keyNote), UTF_8)) == null;
    } catch (IOException e) {
      throw VaultException.cannot("read " + keyNote, e);
    }
  }

  boolean isWritable() {
    return WholeFiles.canWriteIn(folder);
  }

  void put(String name, Pin pin) throws VaultException {
    String json = NameBytes.escapeInJson(JsonFormats.COMPACT.toJson(new Stored(name, pin.files())));
    try {
      SafeFiles.createPrivateDirectories(folder);
      if (!session.standing().isSealed() && !Files.exists(keyNote)) {
        SafeFiles.replace(keyNote, session.encrypt("key").getBytes(UTF_8));
      }
      SafeFiles.replace(file(name), session.encrypt(json).getBytes(UTF_8));
    } catch (IOException e) {
      throw VaultException.cannot("pin the policy in " + folder, e);
    }
  }

  private Path file(String name) throws VaultException {
    return folder.resolve(
        Hashing.sha256().hashString(session.encrypt("policy " + name), UTF_8).toString());
  }
}
