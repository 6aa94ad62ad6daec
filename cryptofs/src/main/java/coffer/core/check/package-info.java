/**
 * Finds and repairs damage. {@link coffer.core.check.VaultCheck} walks the vault, and each {@code
 * Finding} fixes itself through {@code Repairs}.
 */
package coffer.core.check;
