/**
 * What a user does with a sealed vault's past: snapshots, differences, a read-only tree of any
 * moment, and exports. Start at {@link coffer.core.past.PastService}.
 */
package coffer.core.past;
