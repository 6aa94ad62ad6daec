/**
 * The witness itself. {@link coffer.witness.server.WitnessServer} starts it, {@code Routes} speaks
 * HTTP, and {@code Heads} and {@code Locks} hold the rules. All state is in the store.
 */
package coffer.witness.server;
