/**
 * Hears of changes to the stored folder, and says what they are in the plain tree. Start at {@link
 * coffer.core.watch.FolderWatcher}.
 */
package coffer.core.watch;
