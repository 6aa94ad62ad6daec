package coffer.heads;

import coffer.journal.Envelope;
import coffer.journal.Journal;
import coffer.journal.Position;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How far one copy of a vault's journal goes. */
public final class Progress {
  /** That of a device which has read nothing. */
  public static final Progress NONE = locked(List.of(), List.of(), List.of());

  /** That of a journal which is yet to be opened: it is not known to lack anything. */
  static final Progress UNKNOWN = locked(List.of(), List.of(), List.of());

  /** What a copy has of a segment. */
  enum Finding {
    READ,
    /** It is in the folder, or a checkpoint there may stand for it. */
    UNREAD,
    MISSING,
    /** Another segment has its place. */
    DIFFERS
  }

  /** Whether it goes by an open journal, and so is the last word. */
  final boolean live;

  final List<Mark> newest;
  private final Function<UUID, @Nullable Position> read;
  private final Collection<Envelope> stored;

  private Progress(
      boolean live,
      List<Position> newest,
      Function<UUID, @Nullable Position> read,
      Collection<Envelope> stored) {
    this.live = live;
    this.newest = newest.stream().map(Mark::of).toList();
    this.read = read;
    this.stored = stored;
  }

  static Progress of(Journal journal) {
    return new Progress(true, journal.newest(), journal::position, List.of());
  }

  /** Without a key: what a ledger has {@code read}, and the envelopes that are {@code stored}. */
  public static Progress locked(
      List<Position> newest, List<Position> read, Collection<Envelope> stored) {
    Map<UUID, Position> byStream =
        read.stream().collect(Collectors.toMap(Position::stream, at -> at));
    return new Progress(false, newest, byStream::get, stored);
  }

  /** What a revocation made here has kept of its member's work, which no ledger has read yet. */
  List<Mark> unreadPinned(Members members) {
    return stored.stream()
        .filter(one -> members.roster().pinned().contains(one.hash()))
        .map(Mark::of)
        .filter(mark -> find(mark, mark.member()) == Finding.UNREAD)
        .sorted(Comparator.comparingLong(Mark::sequence).reversed())
        .toList();
  }

  /** {@code teller} is the id of the member whose head names it. */
  Finding find(Mark mark, String teller) {
    if (equals(UNKNOWN)) {
      return Finding.UNREAD;
    }
    UUID stream = mark.streamId();
    if (read.apply(stream) instanceof Position at && at.sequence() >= mark.sequence()) {
      return differs(Mark.of(at), mark) ? Finding.DIFFERS : Finding.READ;
    }
    List<Mark> same =
        stored.stream().filter(one -> one.stream().equals(stream)).map(Mark::of).toList();
    if (same.stream().anyMatch(one -> differs(one, mark))) {
      return Finding.DIFFERS;
    }
    // Its author may have pruned it since someone else told of it.
    boolean pruned =
        !teller.equals(mark.member())
            && stored.stream().anyMatch(e -> e.checkpoint() && e.member().equals(mark.member()));
    return pruned || same.stream().anyMatch(one -> one.covers(mark))
        ? Finding.UNREAD
        : Finding.MISSING;
  }

  private static boolean differs(Mark here, Mark told) {
    return here.sequence() == told.sequence() && !here.hash().equals(told.hash());
  }
}
