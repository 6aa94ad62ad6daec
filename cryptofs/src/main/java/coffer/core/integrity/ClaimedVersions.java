package coffer.core.integrity;

import coffer.core.store.VersionClaim;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Which versions this device wrote to before a crash, and which it took from their names. */
final class ClaimedVersions {
  /** Those that came ahead of their records, and still have none, by their directories' ids. */
  final SetMultimap<String, VersionClaim> early = LinkedHashMultimap.create();

  private final Set<Long> earlyFiles = new HashSet<>();
  private final SetMultimap<Key, Long> taken = LinkedHashMultimap.create();
  private final SetMultimap<Key, Long> edited = LinkedHashMultimap.create();

  ClaimedVersions(Journal journal, List<VersionClaim> claims) {
    for (VersionClaim claim : claims) {
      Key key = new Key(claim.directoryId(), claim.name());
      boolean known = isRecorded(journal.heads(key), claim.digest());
      (claim.takes() ? taken : edited).put(key, claim.digest());
      if (!known && claim.early()) {
        early.put(claim.directoryId(), claim);
        earlyFiles.add(claim.fileId());
      } else if (!known && claim.takes()) { // It is what the edits made, whose record is lost.
        taken.putAll(key, edited.get(key));
      }
    }
  }

  static boolean isRecorded(List<Head> heads, long digest) {
    return heads.stream()
        .anyMatch(
            head ->
                (head.version() instanceof Version version && version.digest() == digest)
                    || head.veto() == digest
                    || head.earlier().stream().anyMatch(version -> version.digest() == digest));
  }

  /** Whether the attributes of the file with this id may be in a record that has yet to come. */
  boolean cameEarly(long fileId) {
    return earlyFiles.contains(fileId);
  }

  boolean wasHere(Head head) {
    return head.confirmed() || wasChanged(head);
  }

  boolean wasChanged(Head head) {
    return wasTaken(head) || wasEdited(head);
  }

  boolean wasEdited(Head head) {
    return has(edited, head);
  }

  boolean wasTaken(Head head) {
    return has(taken, head);
  }

  private static boolean has(SetMultimap<Key, Long> digests, Head head) {
    return head.version() instanceof Version version
        && digests.containsEntry(head.change().key(), version.digest());
  }
}
