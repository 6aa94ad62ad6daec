/** The other end of sync. Start at {@link coffer.sync.remote.Remote}. */
package coffer.sync.remote;
