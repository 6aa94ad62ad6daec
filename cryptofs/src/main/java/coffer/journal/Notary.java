package coffer.journal;

import coffer.posix.Descriptor;
import coffer.sgx.Roster;
import java.io.IOException;
import java.util.Optional;

/** This device's standing in a sealed vault: all that its journal needs of keys and members. */
public interface Notary {
  String memberId();

  /** As it was a moment ago. */
  Roster roster();

  /** With every record that is in the vault now. */
  default Roster latestRoster() {
    return roster();
  }

  /** Why the roster cannot be read as it is now. Nothing is written for as long as that lasts. */
  default Optional<IOException> rosterFailure() {
    return Optional.empty();
  }

  /** The vault is in this folder from now on. The caller keeps the descriptor. */
  default void follow(Descriptor vault) throws IOException {}

  /** Whether the vault was made to share its history. Any recorded setting outranks that. */
  default boolean sharesHistory() {
    return false;
  }

  /** Signs an envelope's hash in the enclave. */
  byte[] sign(byte[] hash);

  /** Signs an in-toto statement in the enclave, for a DSSE envelope. */
  default byte[] signStatement(byte[] statement) {
    throw new UnsupportedOperationException();
  }
}
