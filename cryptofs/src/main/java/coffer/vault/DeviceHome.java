package coffer.vault;

import coffer.sgx.internal.Messages;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where this device keeps what must never be synced.
 *
 * @param data holds the slots; losing it means recovering every sealed vault
 * @param state holds sockets and logs; losing it costs nothing
 */
public record DeviceHome(Path data, Path state) {
  /** Follows {@code COFFER_HOME}, or else the XDG base directories. */
  public static DeviceHome fromEnvironment() throws VaultException {
    DeviceHome home = of(System.getenv());
    for (Path folder : List.of(home.data, home.state)) {
      if (folder.toString().indexOf('\uFFFD') >= 0) { // It would name another folder.
        throw new VaultException(Messages.get("home.badName", folder));
      }
    }
    return home;
  }

  private static DeviceHome of(Map<String, String> environment) {
    String moved = environment.getOrDefault("COFFER_HOME", "");
    if (!moved.isEmpty()) {
      return under(Path.of(moved));
    }
    Path home = userHome(environment);
    Path data = absolute(environment, "XDG_DATA_HOME").orElse(home.resolve(".local/share"));
    Path state = stateBase(environment);
    return new DeviceHome(
        SafeFiles.canonical(data.resolve("coffer")), SafeFiles.canonical(state.resolve("coffer")));
  }

  /** The folder for what the user sets, found in the same way. */
  public static Path configFromEnvironment() {
    Map<String, String> environment = System.getenv();
    String moved = environment.getOrDefault("COFFER_HOME", "");
    return moved.isEmpty()
        ? configBase(environment).resolve("coffer")
        : SafeFiles.canonical(Path.of(moved)).resolve("config");
  }

  public static DeviceHome under(Path folder) {
    Path base = SafeFiles.canonical(folder);
    return new DeviceHome(base.resolve("data"), base.resolve("state"));
  }

  /** Refuses a folder that would sync, or hide, this device's own files. */
  public void requireOutside(Path folder) throws VaultException {
    if (data.startsWith(folder) || state.startsWith(folder)) {
      throw new VaultException(Messages.get("home.inside", folder, data));
    }
  }

  /** Where this device keeps what it knows of the vault with this id. */
  public Path vault(String id) {
    return vaults().resolve(id);
  }

  Path vaults() {
    return data.resolve("vaults");
  }

  static Path configBase(Map<String, String> environment) {
    return absolute(environment, "XDG_CONFIG_HOME")
        .orElse(userHome(environment).resolve(".config"));
  }

  static Path stateBase(Map<String, String> environment) {
    return absolute(environment, "XDG_STATE_HOME")
        .orElse(userHome(environment).resolve(".local/state"));
  }

  static Path userHome(Map<String, String> environment) {
    return absolute(environment, "HOME").orElse(Path.of(System.getProperty("user.home")));
  }

  private static Optional<Path> absolute(Map<String, String> environment, String name) {
    return Optional.ofNullable(environment.get(name)).map(Path::of).filter(Path::isAbsolute);
  }
}
