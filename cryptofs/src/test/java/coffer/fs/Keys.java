package coffer.fs;

import coffer.core.Parts;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.cryptomator.cryptolib.api.FileHeader;

/** One vault's keys, which outlast locking, so that many unlocks stretch only one password. */
final class Keys implements AutoCloseable {
  static final Password PASSWORD = new Password("secret");

  final Vault vault;
  final Format format;

  private final CryptoFileSystem owner;
  private final Set<ByteBuffer> used = ConcurrentHashMap.newKeySet();
  private volatile Set<ByteBuffer> retired = Set.of();

  Keys(Mode mode, Path folder) throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Path path = folder.resolve("keys");
    vault =
        mode == Mode.SEALED
            ? SealedVault.create(path, home, Protection.SOFTWARE, PASSWORD, _ -> {})
            : CryptomatorVault.create(path, home, PASSWORD, _ -> {});
    owner = vault.unlock(PASSWORD, true, _ -> {});
    Format real = Parts.tree(owner).storage.format;
    Object lasting =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BatchCryptor.class},
            (_, method, arguments) -> {
              if (method.getName().equals("destroy")) {
                return null;
              } else if (method.getName().equals("isCurrent")) {
                return !retired.contains(bytes(real, arguments[0]));
              } else if (method.getName().equals("seal")) {
                used.add(bytes(real, arguments[0]));
              }
              try {
                return method.invoke(real.cryptor(), arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
    format =
        new Format(
            (BatchCryptor) lasting,
            real.shorteningThreshold(),
            real.sealsDirectoryIds(),
            real.composesNames(),
            real.notary());
  }

  /** Makes another empty vault with these keys, for {@link Tree#open}. */
  Path newVault(Path folder) throws IOException {
    used.clear();
    CryptoFileSystem.initialize(Files.createDirectories(folder), format);
    return folder;
  }

  /** For tests that change a vault behind its only device. */
  Format withoutJournal() {
    return format.recordedBy(null);
  }

  /** Has every file so far sealed anew on its next change. */
  void retire() {
    retired = new HashSet<>(used);
  }

  @Override
  public void close() throws IOException {
    owner.close();
  }

  private static ByteBuffer bytes(Format format, Object header) {
    return format.cryptor().fileHeaderCryptor().encryptHeader((FileHeader) header);
  }
}
