/**
 * A device's dealings with its vault's witness. {@link coffer.heads.Contact} makes the calls and
 * keeps a {@code Memory} of them, {@link coffer.heads.Review} holds that against a {@link
 * coffer.heads.Progress}, and {@link coffer.heads.WitnessMonitor} does both while a vault is
 * unlocked.
 */
package coffer.heads;
