/**
 * One round of sync: what to do with each stored file, and doing it. Start at {@link
 * coffer.sync.round.Round}.
 */
package coffer.sync.round;
