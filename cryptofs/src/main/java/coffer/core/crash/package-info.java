/**
 * The undo log, and mending after a crash. {@link coffer.core.crash.UndoLog} prepares for one,
 * {@code Crash} reads what that left, and {@code CrashRecovery} mends.
 */
package coffer.core.crash;
