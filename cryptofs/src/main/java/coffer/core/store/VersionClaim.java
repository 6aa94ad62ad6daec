package coffer.core.store;

/**
 * What this device is about to do to one version of an entry. After a crash, nothing else tells
 * that from what sync has done.
 *
 * @param takes whether it is to leave its name, rather than be written to
 * @param early whether it has come ahead of its record
 * @param name encrypted
 */
public record VersionClaim(
    boolean takes, boolean early, long digest, long fileId, String directoryId, String name) {}
