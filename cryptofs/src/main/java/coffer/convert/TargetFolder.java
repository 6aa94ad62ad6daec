package coffer.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.ClientFiles;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.internal.Messages;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.Vault.RecoveryKeyKeeper;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The new vault's folder: makes a vault there in steps that a kill can only interrupt. */
final class TargetFolder {
  final Path path;

  private final DeviceHome home;
  private Plan plan;

  /** Refuses a folder that holds anything but this source's own conversion. */
  TargetFolder(Path source, Path path, DeviceHome home) throws VaultException, IOException {
    this.path = path;
    this.home = home;
    String token = UUID.randomUUID().toString().substring(0, 8);
    plan = Plan.read(home, path).orElse(new Plan(token, "", "", ""));
    if (isMade()) {
      if (!Plan.hasFolder(source, plan.sourceTop())) {
        throw new VaultException(Messages.get("target.otherCopy", path));
      }
      return;
    }
    if (Vault.exists(path)) {
      throw new VaultException(Messages.get("target.otherVault", path, source));
    }
    List<Path> inside = new ArrayList<>(SafeFiles.list(path));
    inside.removeIf(entry -> ClientFiles.isMarker(entry.getFileName().toString()));
    if (!inside.equals(List.of(plan.staging(path)))) {
      Vault.checkNewFolder(path, home);
    }
    if (!plan.targetTop().isEmpty()) {
      // That vault was moved or deleted, and its key is still good.
      plan = new Plan(token, "", "", "");
    }
  }

  boolean isMade() {
    return plan.isMadeIn(path);
  }

  String token() {
    return plan.token();
  }

  boolean hasVoidKey() {
    return plan.targetTop().isEmpty() && !plan.keyHash().isEmpty();
  }

  boolean isVoid(RecoveryKey key) {
    return hasVoidKey() && plan.keyHash().equals(hash(key));
  }

  void create(
      String sourceTop,
      Mode mode,
      Protection protection,
      Password password,
      RecoveryKeyKeeper keeper)
      throws VaultException, IOException {
    Path staging = plan.staging(path);
    if (Files.exists(staging, LinkOption.NOFOLLOW_LINKS)) {
      MoreFiles.deleteRecursively(staging, RecursiveDeleteOption.ALLOW_INSECURE);
    }
    Files.deleteIfExists(Plan.copyLog(home, path));
    save(new Plan(token(), sourceTop, "", plan.keyHash()));
    RecoveryKeyKeeper noting =
        key -> {
          save(new Plan(token(), sourceTop, "", hash(key)));
          keeper.keep(key);
        };
    if (mode == Mode.SEALED) {
      SealedVault.create(staging, home, protection, password, noting);
    } else {
      CryptomatorVault.create(staging, home, password, noting);
    }
    Path top = SafeFiles.list(SafeFiles.list(staging.resolve("d")).getFirst()).getFirst();
    save(new Plan(token(), sourceTop, staging.relativize(top).toString(), ""));
  }

  /** Moves up whatever of the new vault is still where it was made. */
  Vault vault() throws VaultException, IOException {
    try (Descriptor top = Descriptor.openDirectory(path)) {
      Place staging = top.place().resolve(plan.stagingName());
      if (staging.statIfExists() instanceof Stat stat && stat.isDirectory()) {
        for (String name : staging.list()) {
          if (!ClientFiles.isMarker(name)) { // The folder above may have its own.
            staging.resolve(name).renameTo(top.place().resolve(name));
          }
        }
        staging.rmdir();
      }
    }
    return Vault.at(path, home);
  }

  private void save(Plan next) throws VaultException {
    try {
      next.save(home, path);
      plan = next;
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.note", home.state()), e);
    }
  }

  private static String hash(RecoveryKey key) {
    return Hashing.sha256().hashString(String.join(" ", key.words()), UTF_8).toString();
  }
}
