/**
 * Stored names, entries and folders, as they are on the disk. Start at {@link
 * coffer.core.store.Storage} for the vault's folder, and at {@link coffer.core.store.Entries} for
 * what is in it.
 */
package coffer.core.store;
