/**
 * Tables on this device's disk, for what grows with the vault. Start at {@link coffer.index.Index}.
 * Like {@code coffer.core}, this is no interface for programs.
 */
package coffer.index;
