/**
 * What a witness and its callers share: docs/witness-protocol.md as types, and a client. Start at
 * {@link coffer.witness.WitnessClient}. It knows nothing of vaults but their tokens.
 */
package coffer.witness;
