/**
 * This computer's end of sync: the vault's stored files, and what is known of each. Start at {@link
 * coffer.sync.local.FileState}.
 */
package coffer.sync.local;
