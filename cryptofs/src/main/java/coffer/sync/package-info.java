/**
 * Keeps a vault in step with a remote. Start at {@link coffer.sync.Syncer}. This is no interface
 * for programs: {@code coffer sync} is.
 */
package coffer.sync;
