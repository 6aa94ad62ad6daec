package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where this device last saw its vaults. That only serves a warning, so nothing here fails. */
record KnownPlaces(DeviceHome home) {
  private static final String ORIGIN = "origin";

  /** For a vault that vanishes before this device has unlocked it. */
  void noteMade(Path vault) {
    try {
      Path own = Vault.at(vault, home).copies().folder().resolveSibling(ORIGIN);
      SafeFiles.createPrivateDirectories(own.resolveSibling(".").normalize());
      SafeFiles.replace(own, vault.toString().getBytes(UTF_8));
    } catch (IOException | VaultException _) {
      // The first unlock notes the place too.
    }
  }

  boolean contains(Path folder) {
    try {
      return SafeFiles.list(home.vaults()).stream()
          .anyMatch(vault -> placesOf(vault).contains(folder.toString()));
    } catch (IOException _) {
      return false;
    }
  }

  /** Each copy's place follows a move, which the place where it was made does not. */
  private static List<String> placesOf(Path vault) {
    List<String> places = new ArrayList<>();
    try {
      for (Path copy : SafeFiles.list(vault.resolve(CopyStates.FOLDER))) {
        CopyStates.readPath(copy.resolve(CopyStates.WHERE)).ifPresent(places::add);
      }
      if (places.isEmpty()) {
        CopyStates.readPath(vault.resolve(ORIGIN)).ifPresent(places::add);
      }
    } catch (IOException _) {
      // The other vaults' may still be readable.
    }
    return places;
  }
}
