package coffer.heads;

import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Wire;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a device remembers of a vault's witnesses, as JSON. A {@link MemoryFile} hands out a new
 * copy for each change. Times are this device's, in milliseconds since 1970, and zero for never.
 */
final class Memory {
  static final int VERSION = 1;

  /** What concerns one witness. It outlasts the setting, so that going back to it is no alarm. */
  static final class Book {
    /** Lets a locked vault ask. */
    @Nullable String readToken;

    /** The newest that each key is known to have signed. */
    Map<String, Wire.Held> heads = new TreeMap<>();

    /** The hashes of this device's last heads, noted before they were sent. */
    List<String> sent = new ArrayList<>();

    List<Wire.LockState> locks = List.of();
    long answered;

    /** The witness's own time then. */
    long answeredThere;

    long failingSince;

    /** Since when it has answered, and yet not taken this device's head. */
    long refusingSince;

    boolean otherKey;

    /** Whether the last call was one too many, which any member can bring about. */
    boolean flooded;

    @Nullable String problem;
    boolean untold;
    long wentBack;
    long cloned;
    List<Mark> givenUp = new ArrayList<>();

    Set<String> givenUpRecords = new HashSet<>();

    /** The former writers whose word on a revocation no longer counts. */
    Set<String> givenUpMembers = new HashSet<>();

    /** From an answer without a board, until one under a board shows no revocation missing. */
    boolean beforeBoard;

    /** The keys of revoked devices whose locks may stay open without that being a failure. */
    Set<String> givenUpLocks = new HashSet<>();

    private void requireWhole() {
      if (readToken != null) {
        Hex.require(readToken, Crypto.HASH_SIZE);
      }
      heads.values().forEach(held -> Report.in(held.head().read()));
      Stream.of(sent, locks, givenUp, givenUpRecords, givenUpMembers, givenUpLocks)
          .flatMap(Collection::stream)
          .forEach(Objects::requireNonNull);
    }
  }

  int version = VERSION;

  /** What this device goes by. */
  @Nullable Setting setting;

  /** Whether its user has named that, and the roster has yet to. */
  boolean pinned;

  /** By the witness's key. */
  Map<String, Book> books = new HashMap<>();

  /** JSON can leave any field null, and a head is only text to it. */
  boolean isWhole() {
    try {
      books.values().forEach(Book::requireWhole);
      return version == VERSION;
    } catch (IllegalArgumentException | NullPointerException _) {
      return false;
    }
  }

  Book book(Setting of) {
    return books.computeIfAbsent(of.key(), _ -> new Book());
  }

  /** For a copy that other threads may be reading. */
  Book peek(Setting of) {
    return books.getOrDefault(of.key(), new Book());
  }
}
