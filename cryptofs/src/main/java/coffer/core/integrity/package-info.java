/**
 * Holds the tree against the journal. {@link coffer.core.integrity.JournalObserver} records changes
 * and checks reads; {@code JournalVerifier} and {@code JournalEvidence} serve the commands.
 */
package coffer.core.integrity;
