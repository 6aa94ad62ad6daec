package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static coffer.sync.local.FileState.UNKNOWN;

import coffer.journal.Envelope;
import coffer.posix.Place;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.Layout.Kind;
import coffer.sync.local.WorkFolder.Hold;
import coffer.sync.remote.Remote;
import coffer.sync.remote.Remote.Item;
import coffer.sync.round.Outcome.Left;
import com.google.common.base.Suppliers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The poll: fetches notes, roster records, requests and segments. A record never changes, so what
 * the remote has lost or altered of one is left to be uploaded again.
 */
final class Records {
  /**
   * When the history's folder is listed. It can be large, and changes only with a note or a
   * segment.
   */
  enum When {
    NEVER,
    AFTER_NEWS,
    ALWAYS
  }

  /** From here on a locked vault lets old segments go, well before it could not read them all. */
  private static final int MANY_SEGMENTS = 2000;

  private static final int MAX_ITEMS = 200_000;
  private static final List<String> FOLDERS =
      Stream.concat(Layout.RECORD_FOLDERS.stream(), Stream.of(NoteFiles.FOLDER)).toList();

  private final LocalSide side;
  private final Remote remote;
  private final Notes notes;
  private final NoteFiles noteFiles;
  private final Listings listings;
  private final Inbox inbox;
  private final Replacer replacer;
  private final Members members;
  private final RecordCheck check;
  private Supplier<Optional<Roster>> roster;

  private final Map<String, Left> unsettled = new HashMap<>();

  When listsHistory = When.NEVER;

  /** When the last poll began, in milliseconds since 1970. */
  long polledAt;

  Records(
      LocalSide side,
      Remote remote,
      Notes notes,
      NoteFiles noteFiles,
      Listings listings,
      Inbox inbox,
      Members members) {
    this.side = side;
    this.remote = remote;
    this.notes = notes;
    this.noteFiles = noteFiles;
    this.listings = listings;
    this.inbox = inbox;
    this.replacer = new Replacer(side);
    this.members = members;
    this.roster = Suppliers.memoize(members::roster);
    this.check = new RecordCheck(side.local, () -> roster.get());
  }

  void poll() throws IOException {
    pollOnce();
    if (unsettled.containsValue(Left.FAILED)) { // It may have been pruned since it was listed.
      pollOnce();
    }
  }

  private void pollOnce() throws IOException {
    polledAt = System.currentTimeMillis();
    unsettled.clear();
    List<Item> items;
    boolean withHistory;
    long news;
    do {
      withHistory = side.sealed && listsHistory == When.ALWAYS;
      items = list(withHistory);
      news =
          items.stream()
              .filter(item -> !item.isFolder() && !item.path().startsWith(Layout.HISTORY))
              .mapToLong(item -> item.path().hashCode())
              .sum();
      if (side.sealed && listsHistory == When.AFTER_NEWS && news != side.memory.news) {
        withHistory = true;
        remote.list(List.of(Layout.HISTORY), sinkInto(items));
      }
    } while (!listings.takeTop(items, withHistory));
    side.memory.news = withHistory ? news : side.memory.news;
    inbox.fetch(due(), noteFiles.unread(items));
    requireSameConfiguration();
    side.together(() -> noteFiles.read(true));
    inbox.fetch(due(), List.of()); // Those that a note has asked to be looked at again.
    List<FileState> due = due();
    side.together(
        () -> {
          for (FileState file : due) {
            side.progress.tick();
            settle(file, due.size());
            side.table.put(file);
          }
        });
    if (side.records != null) {
      side.records.catchUp();
    }
  }

  /**
   * Follows the removal of a file of the history, or uploads it again if that was not by the rule.
   */
  void settleHistory() throws IOException {
    Map<String, FileState> gone = new TreeMap<>();
    for (FileState file : side.table.below(Layout.HISTORY)) {
      if (file.base != NONE
          && file.local == file.base
          && file.remoteStamp == NONE
          && file.baseStamp != FileState.SENT) {
        gone.put(file.path.substring(Layout.HISTORY.length() + 1), file);
      }
    }
    Set<String> needed =
        side.unlocked == null ? Set.of() : side.unlocked.replica.neededInHistory(gone.keySet());
    side.together(
        () -> {
          for (var one : gone.entrySet()) {
            FileState file = one.getValue();
            boolean announced = notes.about(file.path).announces(NONE);
            if (side.unlocked != null && !needed.contains(one.getKey())) {
              remove(file);
            } else if (side.unlocked != null
                || !(announced || side.memory.expectsUnannounced(Notes.ABANDONED))) {
              side.outcome.repair(
                  file.path,
                  announced
                      ? Messages.get("repair.historyRemovedEarly")
                      : Messages.get("repair.lost"));
              file.rebase();
            }
            side.table.put(file);
          }
        });
  }

  /** Tells of the records that the last poll could not take. */
  void leaveUnsettled() {
    unsettled.forEach((path, why) -> side.outcome.leave(why, path));
  }

  /** Whether this device has been revoked, and so can no longer judge what it is shown. */
  boolean isRevoked() {
    return side.sealed
        && members
            .self()
            .flatMap(id -> roster.get().flatMap(all -> all.member(id)))
            .filter(self -> !self.isActive())
            .isPresent();
  }

  private static Remote.Sink sinkInto(List<Item> items) {
    return item -> {
      items.add(item);
      if (items.size() > MAX_ITEMS) {
        throw new IOException(Messages.get("remote.tooManyRecords"));
      }
    };
  }

  private List<Item> list(boolean withHistory) throws IOException {
    List<Item> items = new ArrayList<>();
    remote.listTop(
        Stream.concat(FOLDERS.stream(), Stream.of(Layout.HISTORY).filter(_ -> withHistory))
            .toList(),
        sinkInto(items));
    List<FileState> known = side.table.outsideData();
    Set<String> ownRoster =
        known.stream()
            .filter(file -> file.kind == Kind.ROSTER && file.local != NONE)
            .map(file -> file.path)
            .collect(Collectors.toSet());
    if (!WrongRemote.check(remote, items, side.sealed, ownRoster)
        && known.stream().anyMatch(file -> file.base != NONE)) {
      side.outcome.repairAll(Messages.get("repair.vaultLost"));
      side.memory.lostSomething();
    }
    return items;
  }

  /** A Cryptomator vault has no id but its configuration. */
  private void requireSameConfiguration() throws IOException {
    FileState file = side.table.get(Layout.CRYPTOMATOR_ID);
    if (file.local != NONE && file.remoteStamp != NONE) {
      side.local.read(file);
      if (file.remote() != file.local
          && (file.fetched == NONE
              || !side.local.startsWith(file.path, side.work.inbox(file.path)))) {
        throw WrongRemote.anotherVault();
      }
    }
  }

  /** The roster first, by which the others are judged. */
  private List<FileState> due() throws IOException {
    return side.table.outsideData().stream()
        .filter(
            file ->
                file.kind.isRecord() && (file.kind != Kind.HISTORY || listsHistory != When.NEVER))
        .filter(file -> file.local != file.base || file.remoteStamp != file.baseStamp)
        .sorted(
            Comparator.comparing((FileState file) -> file.kind != Kind.ROSTER)
                .thenComparing(file -> file.kind))
        .toList();
  }

  private void settle(FileState file, int due) throws IOException {
    side.local.refresh(file);
    long there = file.remote();
    if (there == UNKNOWN) {
      unsettled.put(file.path, Left.FAILED);
      return;
    }
    if (file.local == UNKNOWN && there != NONE) {
      side.local.read(file);
    }
    Notes.Heard heard = notes.about(file.path);
    if (file.local == there) {
      file.rebase();
    } else if (there == NONE) {
      goneThere(file, heard, due);
    } else if (file.local != NONE
        && file.fetched != NONE
        && file.kind == Kind.FIXED
        && roster.get().isEmpty()
        && check.namesLaterFormat(side.work.inbox(file.path))) {
      return; // Only the roster's word makes a vault too new, and nothing may undo an upgrade.
    } else if (file.local == NONE ? !file.is(Flag.DELETED) : !prefersOurs(file)) {
      take(file, heard);
    } else if (there != file.base) {
      if (file.base != NONE && !heard.isOpen()) {
        side.outcome.repair(file.path, Messages.get("repair.altered"));
      }
      file.rebase();
    }
    if (file.local == file.remote()) {
      notes.settle(file, heard);
    }
  }

  private boolean prefersOurs(FileState file) throws IOException {
    Place theirs = side.work.inbox(file.path);
    if (!check.isSound(file, side.local.top.resolve(file.path))) {
      return false;
    }
    return switch (file.kind) {
      case FIXED -> true;
      // One that was fetched half uploaded is shorter.
      case REQUEST -> file.local != file.base || file.remoteSize <= file.localSize;
      default -> file.fetched == NONE || !check.isSound(file, theirs);
    };
  }

  private void take(FileState file, Notes.Heard heard) throws IOException {
    if (file.fetched == NONE) { // It has been lost here.
      file.baseStamp = UNKNOWN;
      inbox.fetch(List.of(file), List.of());
    }
    if (file.fetched == NONE) {
      unsettled.put(file.path, Left.FAILED);
    } else if (check.isSound(file, side.work.inbox(file.path))) {
      boolean isNew = file.base == NONE;
      if (replacer.take(file, file.local == NONE ? Hold.NOT : Hold.KEPT)) {
        arrived(file, isNew && !heard.any());
      }
    } else if (heard.isOpen() || (notes.isAnyOpen() && file.kind != Kind.SEGMENT)) {
      unsettled.put(file.path, Left.ARRIVING);
    } else if (file.kind == Kind.HISTORY) {
      takeDamaged(file);
    } else if (Memory.isWithin(file.since, Notes.ABANDONED)) { // After that, nobody has a better.
      unsettled.put(file.path, Left.REFUSED);
    }
  }

  /** Each of its blocks is authenticated by itself, so most of them still serve. */
  private void takeDamaged(FileState file) throws IOException {
    if (file.local == NONE
        && check.mayBeHistory(side.work.inbox(file.path))
        && replacer.take(file, Hold.NOT)) {
      side.outcome.repair(file.path, Messages.get("repair.historyDamaged"));
    }
  }

  private void arrived(FileState file, boolean unannounced) {
    roster = file.kind == Kind.SEGMENT ? roster : Suppliers.memoize(members::roster);
    Memory memory = side.memory;
    if (file.kind == Kind.SEGMENT
        && unannounced
        && !Memory.isWithin(memory.gapAt, Duration.ofMinutes(1))) {
      memory.foreignAt = System.currentTimeMillis();
      memory.listAll |= side.records == null; // Only its body would say where to look.
    }
  }

  private void goneThere(FileState file, Notes.Heard heard, int due) throws IOException {
    if (file.local != file.base) {
      file.rebase();
      return;
    }
    if (file.kind == Kind.HISTORY) {
      return; // That waits until this poll's segments have been read.
    }
    if (file.kind == Kind.REQUEST && !side.memory.distrust) {
      remove(file);
      return;
    }
    if (file.kind == Kind.SEGMENT
        && check.envelope(side.local.top.resolve(file.path)).orElse(null)
            instanceof Envelope segment
        && !members.self().equals(Optional.of(segment.member()))) {
      boolean announced = heard.announces(NONE);
      if (side.records != null
          ? side.records.journal.isCovered(segment)
          : announced && due > MANY_SEGMENTS) {
        remove(file);
        return;
      }
      if (announced || (side.records == null && side.memory.expectsUnannounced(Notes.ABANDONED))) {
        return; // Its author has pruned it. It goes once a checkpoint is seen to cover it.
      }
    }
    side.outcome.repair(file.path, Messages.get("repair.lost"));
    side.memory.lostSomething();
    file.rebase();
  }

  private void remove(FileState file) throws IOException {
    if (replacer.remove(file, Hold.NOT)) {
      file.rebase();
    }
  }
}
