/**
 * Plain tools that several packages need, and that know nothing of vaults. Like {@code
 * coffer.core}, this is no interface for programs.
 */
package coffer.internal;
