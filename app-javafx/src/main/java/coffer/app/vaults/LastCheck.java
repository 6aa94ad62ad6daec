package coffer.app.vaults;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Strings;
import coffer.fs.Health;
import coffer.fs.History;
import coffer.fs.WitnessState;
import coffer.internal.JsonFormats;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * How a vault's last check in the app ended. It holds no name, since it is kept on disk.
 *
 * @param damaged what was found and not repaired
 * @param unwitnessed whether the vault is strict, and its witness did not answer
 */
public record LastCheck(
    long time,
    long files,
    long bytes,
    long damaged,
    long repaired,
    long fixable,
    long unread,
    long plain,
    boolean unwitnessed) {
  public static LastCheck of(Health health) {
    return new LastCheck(
        History.micros(Instant.now()),
        health.files(),
        health.bytes(),
        health.count(Health.Severity.DAMAGE) - health.repaired(),
        health.repaired(),
        health.fixable(),
        health.count(Health.Severity.UNCHECKED),
        health.count(Health.Severity.WARNING),
        health.witness() instanceof WitnessState state
            && state.strict()
            && state.unreachableSince() != null);
  }

  /** With damage that has been put right since. */
  LastCheck without(List<Health.Item> mended) {
    long fixes = mended.stream().filter(item -> item.fix() != null).count();
    int count = mended.size();
    return new LastCheck(
        time,
        files,
        bytes,
        damaged - count,
        repaired + count,
        fixable - fixes,
        unread,
        plain,
        unwitnessed);
  }

  public boolean isGood() {
    return damaged + unread + plain == 0 && !unwitnessed;
  }

  public String verdict() {
    if (damaged > 0) {
      return Strings.get("health.damaged", damaged);
    } else if (repaired > 0) {
      return Strings.get("health.repaired", repaired);
    } else if (unread > 0) {
      return Strings.get("health.unchecked", unread);
    } else if (unwitnessed) {
      return Strings.get("health.unwitnessed");
    }
    return plain > 0 ? Strings.get("health.plain", plain) : Strings.get("health.whole");
  }

  static Optional<LastCheck> read(Path vault, DeviceHome home) {
    try {
      return Optional.ofNullable(
          JsonFormats.COMPACT.fromJson(Files.readString(file(vault, home)), LastCheck.class));
    } catch (IOException | JsonParseException _) {
      return Optional.empty(); // As if it had never been checked.
    }
  }

  void write(Path vault, DeviceHome home) throws VaultException {
    Path file = file(vault, home);
    try {
      SafeFiles.createPrivateDirectories(Objects.requireNonNull(file.getParent()));
      SafeFiles.replace(file, JsonFormats.COMPACT.toJson(this).getBytes(UTF_8));
    } catch (IOException e) {
      throw VaultException.failed(Strings.get("cannot.save", file), e);
    }
  }

  private static Path file(Path vault, DeviceHome home) {
    return home.state()
        .resolve("app/checks/" + Hashing.sha256().hashString(vault.toString(), UTF_8) + ".json");
  }
}
