/**
 * Inodes, open files, and changes to names. Start at {@link coffer.core.nodes.FileTree}, which
 * knows of the journal and the history only as a {@code TreeObserver} and a {@code VersionKeeper}.
 */
package coffer.core.nodes;
