package coffer.cli;

import coffer.vault.VaultException;
import coffer.vault.Witness;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Names a witness, for whoever cannot take the folder's word on which it is. */
final class WitnessOption {
  @Option(
      names = "--witness",
      paramLabel = "URL",
      description = "Go by this witness, whatever the vault's folder says.")
  private @Nullable String url;

  @Option(names = "--witness-key", paramLabel = "KEY", description = "The key that it has to have.")
  private @Nullable String key;

  boolean isGiven() {
    return url != null || key != null;
  }

  /** Calls it, so that a mistake is found before any secret is asked for. */
  Optional<Witness.Address> find() throws VaultException {
    if (url == null) {
      if (key != null) {
        throw Coffer.misuse("--witness-key goes only with --witness.");
      }
      return Optional.empty();
    }
    Witness.Address found = Witness.Address.find(url, key);
    if (key == null) {
      Coffer.say("The witness's key is " + found.key() + ".");
    }
    return Optional.of(found);
  }
}
