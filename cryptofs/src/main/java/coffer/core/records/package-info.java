/**
 * What the journal's records came to at any moment. {@link coffer.core.records.Intake} verifies
 * segments, in the journal or in packs, and puts their records into a {@code RecordIndex}. A {@code
 * Cut} chooses some of them, {@code Lives} plays those of one entry, and {@code RecordedTree} is
 * the tree that results. It knows no file's contents.
 */
package coffer.core.records;
