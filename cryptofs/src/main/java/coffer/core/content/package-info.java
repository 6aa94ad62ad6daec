/**
 * One stored file: its header, blocks and sizes. Start at {@link coffer.core.content.ContentFile},
 * which knows of crash safety, the history and the journal only as a {@code WriteGuard}, an {@code
 * OldBlockSink} and a {@code BlockVerifier}.
 */
package coffer.core.content;
