/**
 * Keeps and restores versions. {@link coffer.core.history.Recorder} keeps them, within what {@code
 * Trimmer} allows, and {@code HistoryService} lists and restores them. A {@code ChangeDetector}
 * notes what has changed from outside. What happened goes into an {@code EventLog}, which is read
 * only through the {@code HistoryIndex}.
 */
package coffer.core.history;
