package coffer.journal;

import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The changes that revoked devices have signed, and that their revocations did not pin. They count
 * for nothing, and only say whose work a difference is. The {@link Journal}'s monitor guards it.
 */
final class RevokedChanges {
  // Whoever has a revoked device can sign any amount.
  private static final long MOST_BYTES = 32 << 20;

  private static final int MOST_FOR_ONE = 4096;

  private record Claim(String member, Change change) {}

  private final Segments segments;
  private final BatchCryptor cryptor;
  private final ListMultimap<Key, Claim> claims = ArrayListMultimap.create();
  private Set<Reader.Present> offered = Set.of();
  private boolean upToDate = true;
  private long bytes;

  // The size at which each was tried, since one may still have been arriving; or -1 once it is
  // read.
  private final Map<Reader.Present, Long> tried = new HashMap<>();

  RevokedChanges(Segments segments, BatchCryptor cryptor) {
    this.segments = segments;
    this.cryptor = cryptor;
  }

  /** These are the signed segments that do not count. None is read until something asks. */
  void offer(Set<Reader.Present> disowned) {
    if (!disowned.containsAll(tried.keySet())) {
      claims.clear();
      tried.clear();
      bytes = 0;
    }
    offered = disowned;
    upToDate = disowned.isEmpty();
  }

  /** Who claims to have made this version of an entry. */
  Optional<String> maker(Key key, Version found) {
    return of(key).stream()
        .filter(claim -> found.equals(claim.change.version()))
        .map(Claim::member)
        .findFirst();
  }

  /**
   * Who claims to have replaced one of these; with {@code byNothing}, and to have left no version.
   */
  Optional<String> replacer(Key key, List<Head> heads, boolean byNothing) {
    List<Claim> all = of(key);
    if (byNothing
        && all.stream()
            .anyMatch(
                claim ->
                    claim.change.version() != null && replacing(all, claim.change).isEmpty())) {
      return Optional.empty();
    }
    return heads.stream().flatMap(head -> replacing(all, head.change()).stream()).findFirst();
  }

  private static Optional<String> replacing(List<Claim> all, Change earlier) {
    return all.stream()
        .filter(claim -> claim.change.parents().contains(earlier.dot()))
        .map(Claim::member)
        .findFirst();
  }

  private List<Claim> of(Key key) {
    if (!upToDate) {
      offered.forEach(this::read);
      upToDate = true;
    }
    List<Claim> all = claims.get(key);
    return all.size() <= MOST_FOR_ONE ? all : List.of();
  }

  private void read(Reader.Present segment) {
    Place file = segment.file;
    long before = tried.getOrDefault(segment, 0L);
    try {
      if (before >= 0
          && file.statIfExists() instanceof Stat stat
          && stat.size() != before
          && bytes + stat.size() <= MOST_BYTES) {
        tried.put(segment, stat.size());
        bytes += stat.size();
        for (Change change : segments.body(file, segment.envelope, cryptor, _ -> {}).changes()) {
          claims.put(change.key(), new Claim(segment.envelope.member(), change));
        }
        tried.put(segment, -1L);
      }
    } catch (IOException _) {
      // What it would have explained stays an ordinary difference.
    }
  }
}
