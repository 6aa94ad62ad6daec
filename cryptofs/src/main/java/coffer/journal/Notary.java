package coffer.journal;

import coffer.sgx.Roster;

/** This device's standing in a sealed vault: all that its journal needs of keys and members. */
public interface Notary {
  String memberId();

  /** As it is now. */
  Roster roster();

  /** Signs an envelope's hash in the enclave. */
  byte[] sign(byte[] hash);
}
