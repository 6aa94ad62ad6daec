package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.core.integrity.StoredRecords.Expected;
import coffer.sgx.internal.Messages;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout.Kind;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.round.Outcome.Left;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Brings a vault and its remote into step, once. It may be killed at any point, and the next goes
 * on from what is there. Uploads go in an order in which nothing comes before what it needs: the
 * roster, files, segments, and last deletions.
 */
public final class Round {
  /** How far a round goes. */
  public enum Scope {
    /** Only members and requests. */
    ROSTER,
    /** What is known to have changed, on either side. Nobody waits for it. */
    POLL,
    /** The same, with every file that has been saved. */
    SEND,
    /** Also every folder on the remote, unless that is costly and the journal says enough. */
    ASKED,
    /** Every folder on both sides. */
    FULL
  }

  /** This device may no longer write. */
  public static final class Revoked extends IOException {
    Revoked() {
      super(Messages.get("revoked"));
    }
  }

  private static final int PASSES = 10;
  private static final int FAILED_PASSES = 2;
  private static final long BATCH_BYTES = 256 << 20;
  private static final int SMALL_VAULT = 32;
  private static final Duration DAY = Duration.ofDays(1);

  /** Cryptomator's apps leave no note, so only a whole listing shows their changes. */
  private static final Duration OTHER_APPS = Duration.ofMinutes(10);

  private final LocalSide side;
  private final Notes notes;
  private final NoteFiles noteFiles;
  private final Listings listings;
  private final Inbox inbox;
  private final Records records;
  private final @Nullable Review review;
  private final LocalChanges changes;
  private final Merge merge;
  private final Sender sender;
  private final Remover remover;
  private final Scope scope;

  public Round(LocalSide side, Remote remote, Members members, Scope scope) {
    this.side = side;
    this.scope = scope;
    boolean unsettled = side.unlocked == null && members.isUnsettled();
    notes = new Notes(side);
    noteFiles = new NoteFiles(side, remote, notes);
    listings = new Listings(side, remote);
    inbox = new Inbox(side, remote, notes);
    records = new Records(side, remote, notes, noteFiles, listings, inbox, members);
    Rules rules;
    if (side.unlocked != null && side.records != null) {
      review = new Review(side, side.unlocked, side.records);
      rules = new JournalRules(side, side.records, review);
    } else {
      review = null;
      rules = new KeylessRules(side, unsettled);
    }
    changes = new LocalChanges(side, review, unsettled);
    merge = new Merge(side, rules, notes, listings, review);
    Announcer announcer = new Announcer(side, notes, noteFiles);
    Outbox outbox = new Outbox(side, review, scope != Scope.POLL);
    sender = new Sender(side, remote, notes, noteFiles, announcer, listings, outbox);
    remover = new Remover(side, remote, notes, announcer, listings);
  }

  /** For a vault that has just been unlocked, before anything reads it. It needs no network. */
  public void checkWhatCameWhileLocked() throws IOException {
    UncheckedFiles.check(side);
  }

  /** For a vault that is about to be locked: notes what a round without keys is to send. */
  public void collect() throws IOException {
    changes.collect(true, false);
    reviewChanges();
  }

  /**
   * Does the round. What it had to leave is in the side's outcome.
   *
   * @param poll how often rounds come by themselves
   */
  public void run(Duration poll) throws IOException {
    boolean listAll = isFullListingDue(poll);
    checkWhatCameWhileLocked();
    boolean thorough =
        side.unlocked == null
            ? scope != Scope.ROSTER && scope != Scope.SEND && (listAll || scope != Scope.POLL)
            : listAll;
    changes.collect(scope != Scope.POLL, thorough && scope != Scope.ROSTER);
    if (side.unlocked == null || !side.unlocked.hasUnscanned()) {
      side.local.goneUnsent.clear(); // The same scan has found where they went.
    }
    try {
      records.listsHistory =
          scope == Scope.ROSTER
              ? Records.When.NEVER
              : scope != Scope.POLL || listAll ? Records.When.ALWAYS : Records.When.AFTER_NEWS;
      records.poll();
      sender.sendRecords(kind -> !Sender.isAnnounced(kind));
      remover.remove(file -> file.kind == Kind.REQUEST, false);
      if (scope != Scope.ROSTER) {
        if (records.isRevoked()) {
          throw new Revoked();
        }
        side.memory.listAll |= listAll;
        exchange();
      }
    } catch (RemoteFailure e) {
      if (e.why() == RemoteFailure.Cause.FULL && scope != Scope.ROSTER) {
        remover.makeRoom();
      }
      throw e;
    } finally {
      side.outcome.hasDue = side.table.due().files() > 0;
      side.work.tidy(!side.outcome.hasDue);
    }
  }

  private boolean isFullListingDue(Duration poll) {
    Memory memory = side.memory;
    if (scope == Scope.FULL
        || (scope == Scope.ASKED && (side.records == null || memory.folders <= SMALL_VAULT))) {
      return true;
    }
    // It takes about two requests for a folder, so this adds two to a poll on average.
    Duration spread = poll.multipliedBy(memory.folders).minus(poll.dividedBy(2));
    Duration longest = side.sealed ? DAY : OTHER_APPS;
    return scope == Scope.POLL
        && !Memory.isWithin(memory.listedAllAt, spread.compareTo(longest) < 0 ? spread : longest);
  }

  private void exchange() throws IOException {
    int failedPasses = 0;
    boolean again = true;
    for (int pass = 0; again && pass < PASSES; pass++) {
      again = pass();
      if (sender.failed || !side.outcome.left(Left.FAILED).isEmpty()) {
        again = ++failedPasses <= FAILED_PASSES;
      }
    }
    changes.collectHistory();
    records.settleHistory();
    remover.announceAll();
    sender.sendRecords(kind -> kind != Kind.HISTORY);
    RemoteFailure noRoom = sender.sendHistory();
    remover.removeAll();
    leaveTheRest();
    ask();
    changes.catchUp();
    noteFiles.end();
    sender.dropLeftovers();
    noteFiles.prune(listings.hasListedAll());
    side.memory.distrust &= side.memory.listAll;
    side.memory.established = true;
    side.table.remember(side.memory);
    if (noRoom != null) {
      throw noRoom;
    }
  }

  /** Returns whether another pass may find more to do. */
  private boolean pass() throws IOException {
    side.outcome.forgetLeft();
    merge.moved = false;
    merge.hasRemovals = false;
    sender.moved = false;
    sender.failed = false;
    sender.blockers.clear();
    reviewChanges();
    if (side.memory.listAll) {
      listings.all();
    }
    side.progress.expect(side.table.due());
    for (List<FileState> batch = batchAfter("");
        !batch.isEmpty();
        batch = batchAfter(batch.getLast().path)) {
      List<String> paths =
          batch.stream().filter(file -> !file.kind.isRecord()).map(file -> file.path).toList();
      fetch(paths);
      sender.send(merge.run(paths, false));
    }
    if (merge.hasRemovals) {
      reviewChanges();
      for (List<FileState> batch = batchAfter("");
          !batch.isEmpty();
          batch = batchAfter(batch.getLast().path)) {
        List<String> paths =
            batch.stream()
                .filter(file -> !file.kind.isRecord() && file.local != NONE)
                .map(file -> file.path)
                .toList();
        merge.moved |=
            !merge.run(paths, true).isEmpty()
                && !sender.failed
                && sender.blockers.isEmpty()
                && side.outcome.left(Left.BUSY).isEmpty();
      }
    }
    boolean cleared = !sender.blockers.isEmpty() && !merge.moved && remover.clear(sender.blockers);
    return merge.moved || sender.moved || cleared || side.memory.listAll || hasUnseen();
  }

  /** Lists and downloads what the rules need for these. */
  private void fetch(List<String> paths) throws IOException {
    List<String> stale = new ArrayList<>();
    for (FileState file : statesOf(paths)) {
      if (file.is(Flag.LIST)
          || ((file.local != file.base || file.sending != FileState.NONE)
              && !listings.isFresh(file))) {
        stale.add(file.path);
      }
    }
    listings.around(stale);
    List<FileState> files = statesOf(paths);
    long polled = records.polledAt;
    boolean unexplained =
        files.stream().anyMatch(file -> file.remoteStamp != file.baseStamp && file.since >= polled);
    inbox.fetch(files, List.of());
    if (unexplained
        && !isAllAnnounced(paths)) { // Its note and its record come before and after it.
      records.poll();
      reviewChanges();
    }
  }

  private boolean isAllAnnounced(List<String> paths) throws IOException {
    for (FileState file : statesOf(paths)) {
      if (file.remote() != file.base && file.remote() != file.local) {
        Notes.Heard heard = notes.about(file.path);
        if (heard.isOpen() || !heard.announces(file.remote())) {
          return false;
        }
      }
    }
    return true;
  }

  private void reviewChanges() throws IOException {
    if (review != null) {
      review.run();
    }
  }

  /** Whether a listing has shown a file that no batch has had. */
  private boolean hasUnseen() throws IOException {
    return side.table.dueAfter("").stream()
        .anyMatch(
            file ->
                !file.kind.isRecord()
                    && (file.is(Flag.LIST) || file.remote() == FileState.UNKNOWN));
  }

  /** Nothing that is still out of step may pass for done. */
  private void leaveTheRest() throws IOException {
    records.leaveUnsettled();
    for (FileState file : side.table.dueAfter("")) {
      if (file.kind.isRecord() || side.outcome.isLeft(file.path)) {
        continue;
      }
      if (file.is(Flag.LIST)
          || file.remote() == FileState.UNKNOWN
          || notes.about(file.path).isOpen()) {
        side.outcome.leave(Left.ARRIVING, file.path);
      } else if (file.local != file.base && !file.is(Flag.REVIEW)) {
        side.outcome.leave(Left.BUSY, file.path);
      }
    }
  }

  /** Asks the other computers for what the remote lacks, or has damaged; once a day for each. */
  private void ask() throws IOException {
    Set<String> wanted = new LinkedHashSet<>(side.outcome.left(Left.REFUSED));
    if (review != null) {
      review.run();
      for (Expected missing : review.report(notes.isAnyOpen())) {
        wanted.add(missing.path());
      }
    }
    Memory memory = side.memory;
    if (!wanted.isEmpty()
        && (wanted.hashCode() != memory.asked || !Memory.isWithin(memory.askedAt, DAY))) {
      var _ = noteFiles.write(List.of(), wanted);
      memory.askedAt = System.currentTimeMillis();
    }
    memory.asked = wanted.hashCode();
  }

  private List<FileState> batchAfter(String path) throws IOException {
    List<FileState> batch = new ArrayList<>();
    long bytes = 0;
    for (FileState file : side.table.dueAfter(path)) {
      if (bytes < BATCH_BYTES) {
        batch.add(file);
        bytes += Math.max(file.localSize, file.remoteSize);
      }
    }
    return batch;
  }

  private List<FileState> statesOf(List<String> paths) throws IOException {
    List<FileState> files = new ArrayList<>();
    for (String path : paths) {
      files.add(side.table.get(path));
    }
    return files;
  }
}
