package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.internal.JsonFormats;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.sgx.RosterSelection;
import coffer.sgx.Slot;
import coffer.vault.VaultException.Reason;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A reader that is only a file, opened for one job. The job gets a home of its own in the folder
 * for temporary files. The slot there opens only with the file's secret, which is never written.
 */
public final class KeyFile {
  /** Told of a new key's request. */
  public interface Listener {
    void made(Request request);
  }

  private static final int VERSION = 1;
  private static final int SECRET_SIZE = 32;
  private static final String PREFIX = "coffer-key-job-";

  private record Stored(
      int cofferKey,
      @Nullable String vault,
      @Nullable String board,
      @Nullable String slot,
      @Nullable String secret) {}

  private final DeviceHome home;
  private final String secret;

  private KeyFile(DeviceHome home, String secret) {
    this.home = home;
    this.secret = secret;
  }

  /** Whoever ends the job calls {@link #discard} with its {@link #home}. */
  public static KeyFile open(String contents, Path folder) throws VaultException {
    Stored stored;
    try {
      stored = JsonFormats.COMPACT.fromJson(contents, Stored.class);
    } catch (JsonParseException _) {
      throw notOne();
    }
    if (stored != null && stored.cofferKey > VERSION) {
      throw new VaultException("That key file is from a newer Coffer. Upgrade Coffer.");
    }
    if (!(stored
            instanceof Stored(int version, String vault, String board, String slot, String key))
        || version != VERSION
        || vault == null
        || board == null
        || slot == null
        || key == null
        || !(vault + board + key).matches("(" + BoardPin.ID + "){3}")
        || !vault.matches(BoardPin.ID)
        || !board.matches(BoardPin.ID)) {
      throw notOne();
    }
    Slot decoded;
    try {
      decoded = Slot.decode(Base64.getDecoder().decode(slot));
    } catch (IllegalArgumentException | EnclaveException _) {
      throw notOne();
    }
    DeviceHome home = newHome();
    try {
      DeviceKeys keys = DeviceKeys.of(home, vault);
      keys.store(decoded, List.of());
      keys.pin().write(board);
      requireMember(Vault.at(folder, home), decoded);
      return new KeyFile(home, key);
    } catch (IOException e) {
      discard(home);
      throw VaultException.cannot("write in " + home.data(), e);
    } catch (VaultException e) {
      discard(home);
      throw e;
    }
  }

  public DeviceHome home() {
    return home;
  }

  /** What opens the slot in that home. */
  public Password password() {
    return new Password(secret);
  }

  /** Whether {@link #open} has made it. */
  public static boolean isHome(DeviceHome home) {
    return home.data().getParent() instanceof Path top
        && String.valueOf(top.getFileName()).startsWith(PREFIX)
        && Files.exists(top.resolve(PREFIX));
  }

  /** Deletes a home that {@link #open} has made, and leaves any other alone. */
  public static void discard(DeviceHome home) {
    try {
      if (isHome(home) && home.data().getParent() instanceof Path top) {
        MoreFiles.deleteRecursively(top, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException _) {
      // Left behind, it opens nothing.
    }
  }

  /** The usual advice is for a device that could mend the vault. */
  static VaultException outOfStep(VaultException refusal, Optional<WitnessState> state) {
    return state.stream()
        .flatMap(found -> found.alerts().stream())
        .min(Comparator.comparing(alert -> alert.kind() == Alert.Kind.NO_WITNESS))
        .map(
            alert ->
                new VaultException(
                    refusal.reason(),
                    "A key file opens a vault only while its witness vouches for this copy, and "
                        + alert.problem()
                        + (alert.kind() == Alert.Kind.NO_WITNESS
                            ? ". Check the network, and try again."
                            : ". Fetch the vault anew. If that does not help, run `coffer status`"
                                + " on a member.")))
        .orElse(refusal);
  }

  /** One line, so that it also fits where a build service keeps its secrets. */
  static Request create(Path file, String name, String vaultId, String founding)
      throws VaultException {
    byte[] bytes = new byte[SECRET_SIZE];
    new SecureRandom().nextBytes(bytes);
    String secret = HexFormat.of().formatHex(bytes);
    try (Password password = new Password(secret)) {
      Slot.Application key = Slot.apply(Protection.SOFTWARE, password, name, vaultId);
      String slot = Base64.getEncoder().encodeToString(key.slot().encode());
      Stored stored = new Stored(VERSION, vaultId, founding, slot, secret);
      SafeFiles.create(file, (JsonFormats.COMPACT.toJson(stored) + "\n").getBytes(UTF_8));
      return key.request();
    } catch (IOException e) {
      throw VaultException.cannot("save the key in " + file, e);
    }
  }

  private static DeviceHome newHome() throws VaultException {
    String chosen = System.getenv().getOrDefault("TMPDIR", "");
    Path around = Path.of(chosen.isEmpty() ? "/tmp" : chosen);
    try {
      Path top = Files.createTempDirectory(around, PREFIX);
      Files.createFile(top.resolve(PREFIX));
      return DeviceHome.under(top);
    } catch (IOException e) {
      throw VaultException.cannot("make a folder in " + around + " (TMPDIR chooses another)", e);
    }
  }

  private static void requireMember(Vault vault, Slot slot) throws VaultException {
    if (!(vault instanceof SealedVault sealed) || sealed.keys().isEmpty()) {
      throw new VaultException(
          Reason.NOT_ENROLLED, "That key file is another vault's. Check both paths.");
    }
    RosterSelection found = sealed.selection();
    if (found.contested()) { // A device remembers which came first.
      throw new VaultException(
          Reason.DAMAGED,
          "The vault's records contradict each other about its board, as when a revoked device has"
              + " written there, and a key file cannot tell which to believe. Make another with"
              + " `coffer device add-key`; if that fails too, first set the board anew with `coffer"
              + " board set --recover`.");
    }
    var member = found.roster().member(slot.memberId());
    if (member.isEmpty() || !member.get().isActive()) {
      throw new VaultException(
          Reason.NOT_ENROLLED,
          member.isEmpty()
              ? "The board has not approved that key file yet. Let it vote, and the vault sync."
              : "That key file has been revoked. Make another with `coffer device add-key`.");
    }
  }

  private static VaultException notOne() {
    return new VaultException(
        Reason.WRONG_SECRET,
        "That is no whole key file. Give the one that `coffer device add-key` has written.");
  }
}
