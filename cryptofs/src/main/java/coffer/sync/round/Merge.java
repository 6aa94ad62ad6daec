package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static coffer.sync.local.FileState.UNKNOWN;

import coffer.core.integrity.StoredRecords.Judgement;
import coffer.core.store.StoredNames;
import coffer.posix.Place;
import coffer.sgx.internal.Messages;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.Layout.Kind;
import coffer.sync.local.WorkFolder.Hold;
import coffer.sync.round.Outcome.Left;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Carries out here what the rules decide for each file, and collects what is to be sent. */
final class Merge {
  private final LocalSide side;
  private final Rules rules;
  private final Notes notes;
  private final Listings listings;
  private final Replacer replacer;
  private final @Nullable Review review;
  private final Set<String> toSend = new LinkedHashSet<>();

  /** Whether it has changed anything, or learned that it has to ask the remote again. */
  boolean moved;

  /** Whether it has put off a removal. Those come last, so that a renamed file is never away. */
  boolean hasRemovals;

  Merge(LocalSide side, Rules rules, Notes notes, Listings listings, @Nullable Review review) {
    this.side = side;
    this.rules = rules;
    this.notes = notes;
    this.listings = listings;
    this.replacer = new Replacer(side);
    this.review = review;
  }

  /** Returns the paths to upload. */
  List<String> run(List<String> paths, boolean removing) throws IOException {
    toSend.clear();
    List<String> ordered = new ArrayList<>(paths);
    // A folder's id and a long name come before what needs them, and go after it.
    ordered.sort(Comparator.comparing(path -> (Layout.kindOf(path) == Kind.COMPANION) == removing));
    side.together(
        () -> {
          for (String path : ordered) {
            side.progress.tick();
            FileState file = side.table.get(path);
            if (facts(file) instanceof Facts facts) {
              carryOut(decide(facts), facts, removing);
            }
            side.table.put(file);
          }
        });
    if (side.unlocked != null) {
      side.unlocked.replica.refresh(Iterables.concat(paths, toSend));
    }
    return List.copyOf(toSend);
  }

  /** Null if the remote has to be asked first. */
  private @Nullable Facts facts(FileState file) throws IOException {
    side.local.refresh(file);
    side.work.forgetIfDisplaced(file);
    long there = file.remote();
    if (there == UNKNOWN) {
      moved |= !file.is(Flag.LIST);
      side.outcome.leave(side.outcome.failure == null ? Left.ARRIVING : Left.FAILED, file.path);
      return null;
    }
    if (file.local == UNKNOWN
        && (file.remoteStamp != file.baseStamp
            || (there != NONE && file.localSize == file.remoteSize)
            || (side.sealed && side.records == null && there != NONE))
        && !side.local.copy(file, null)) {
      side.outcome.leave(Left.BUSY, file.path);
      return null;
    }
    if (there != NONE && there == file.sending) { // Our upload arrived, and we never heard.
      file.rebase();
      file.flags.addAll(Set.of(Flag.OURS, Flag.CONTESTED));
    }
    return new Facts(
        file,
        file.local,
        file.localStamp,
        there,
        notes.about(file.path),
        side.work.inbox(file.path),
        side.memory);
  }

  private Step decide(Facts facts) throws IOException {
    Step step = rules.decide(facts);
    return facts.file().kind == Kind.COMPANION ? forCompanion(step, facts) : step;
  }

  /** It has no versions, and lasts as long as anything else in its folder. */
  private Step forCompanion(Step step, Facts facts) throws IOException {
    if (step == Step.YIELD_NAME || step == Step.KEEP_NAME) {
      return step == Step.YIELD_NAME ? Step.TAKE : Step.SEND;
    }
    boolean isName = StoredNames.isLongName(facts.theirs().name());
    boolean lostName = isName && step == Step.REPAIR && facts.there() == NONE;
    if (step != Step.REMOVE_HERE && step != Step.REMOVE_THERE && !lostName) {
      return step;
    }
    List<FileState> others =
        side.table.below(Layout.parentOf(facts.file().path)).stream()
            .filter(other -> other.kind == Kind.PAYLOAD && !other.is(Flag.DELETED))
            .toList();
    if (others.isEmpty()) {
      return lostName ? Step.REMOVE_HERE : step;
    }
    if (others.stream()
        .allMatch(
            other ->
                other.is(Flag.REVIEW)
                    || other.is(Flag.LIST)
                    || (other.local == other.base && other.remoteStamp == NONE))) {
      hasRemovals = true; // They may all be about to go.
      return Step.LEAVE;
    }
    if (facts.here() == NONE) {
      return Step.FETCH_BACK;
    }
    return lostName ? step : facts.there() == NONE ? Step.SEND : Step.AGREE;
  }

  private void carryOut(Step step, Facts facts, boolean removing) throws IOException {
    FileState file = facts.file();
    // The outbox judges its own copy, so a file that keeps growing is still sent.
    if ((step != Step.SEND || facts.changedThere()) && hasToWait(facts)) {
      return;
    }
    if (isPremature(step, facts)) {
      file.set(Flag.LIST, true);
      moved = true;
      return;
    }
    switch (step) {
      case AGREE -> settled(facts);
      case TAKE, FETCH_BACK -> take(step, facts);
      case REMOVE_HERE -> {
        hasRemovals = true;
        if (removing) {
          remove(facts);
        }
      }
      case SEND, REPAIR -> send(step, facts);
      case REPLACE_PART -> {
        side.local.keep(facts.theirs(), side.work.aside(file.path, Hold.KEPT));
        send(Step.SEND, facts);
      }
      case REMOVE_THERE -> removeThere(facts);
      case KEEP_THEIRS -> keepTheirs(facts);
      case YIELD_NAME -> {
        if (setAside(file)) {
          take(Step.TAKE, facts);
        }
      }
      case KEEP_NAME -> {
        if (takeAsCopy(facts)) {
          send(Step.SEND, facts);
        }
      }
      case WAIT -> side.outcome.leave(Left.ARRIVING, file.path);
      case NEEDS_KEYS -> side.outcome.leave(Left.NEEDS_KEYS, file.path);
      case REFUSE -> side.outcome.leave(Left.REFUSED, file.path);
      case BROKEN -> side.outcome.leave(Left.BROKEN, file.path);
      case LEAVE -> {}
    }
  }

  /** What was decided of one version must not be done to the next. */
  private boolean hasToWait(Facts facts) {
    if (facts.isOutdated()) {
      moved = true;
      side.outcome.leave(Left.BUSY, facts.file().path);
    }
    return facts.isOutdated();
  }

  /**
   * The remote is changed only on a recent listing, and a loss is first seen in its whole extent.
   */
  private boolean isPremature(Step step, Facts facts) {
    FileState file = facts.file();
    boolean unexplained =
        step == Step.REPAIR
            || (step == Step.REMOVE_HERE && side.records == null && !facts.isAnnounced());
    if (unexplained && !listings.hasListedAll()) {
      side.memory.listAll = true;
      return true;
    }
    return switch (step) {
      case SEND, REPAIR, REPLACE_PART, REMOVE_THERE, KEEP_NAME -> !listings.isFresh(file);
      case TAKE, AGREE, LEAVE -> false;
      default -> file.is(Flag.LIST);
    };
  }

  private void settled(Facts facts) throws IOException {
    FileState file = facts.file();
    if (file.fetched != NONE) {
      side.work.makeRoom(file.path);
    }
    file.rebase();
    file.set(Flag.REVIEW, false);
    notes.settle(file, facts.heard());
  }

  private void take(Step step, Facts facts) throws IOException {
    FileState file = facts.file();
    if (!facts.isAtHand()) {
      file.baseStamp = UNKNOWN;
      file.flags.remove(Flag.DELETED);
      file.set(Flag.LOST, file.local == NONE);
      moved = true;
      return;
    }
    if (!clearWay(facts)) {
      return;
    }
    Judgement found =
        review == null || side.records == null
            ? null
            : side.records.judge(file.path, facts.theirs(), false);
    Hold hold = file.local == NONE ? Hold.NOT : rules.hold(facts);
    moved = true;
    if ((file.local == NONE || !hasToWait(facts)) && replacer.take(file, hold)) {
      if (review != null && found != null) {
        review.note(file, found);
      }
      if (step == Step.FETCH_BACK && file.kind == Kind.PAYLOAD) {
        side.outcome.repair(file.path, Messages.get("repair.fetched"));
      }
      side.outcome.fetched += file.kind == Kind.COMPANION ? 0 : 1;
      settled(facts);
    }
  }

  private void remove(Facts facts) throws IOException {
    FileState file = facts.file();
    moved = true;
    Hold hold = rules.hold(facts);
    if (!hasToWait(facts) && replacer.remove(file, hold)) {
      side.outcome.removedHere += file.kind == Kind.COMPANION ? 0 : 1;
      settled(facts);
      file.set(Flag.DELETED, file.base != NONE);
      String parent = Layout.parentOf(file.path);
      // A directory of another app's can be empty, with nothing in its folder.
      if (Layout.isEntry(parent) || file.kind == Kind.COMPANION) {
        side.withNamesHeld(
            () -> {
              side.local.removeFolder(parent);
              return parent;
            });
      }
    }
  }

  private void send(Step step, Facts facts) throws IOException {
    FileState file = facts.file();
    if (step == Step.REPAIR) {
      side.outcome.repair(
          file.path, Messages.get(facts.there() == NONE ? "repair.lost" : "repair.damaged"));
    }
    if (file.remoteStamp != file.baseStamp) {
      settled(facts);
    }
    notes.settle(file, facts.heard());
    toSend.add(file.path);
  }

  private void removeThere(Facts facts) throws IOException {
    FileState file = facts.file();
    if (facts.changedThere() && !facts.heard().any() && file.sending == NONE) {
      side.outcome.repair(file.path, Messages.get("repair.removedAgain"));
    }
    if (facts.changedThere() && facts.isAtHand() && side.records == null) {
      side.local.keep(facts.theirs(), side.work.aside(file.path, Hold.KEPT));
    }
    if (file.remoteStamp != file.baseStamp) {
      settled(facts);
    }
    notes.settle(file, facts.heard());
    file.flags.remove(Flag.LOST);
    file.set(Flag.DELETED, true);
  }

  private void keepTheirs(Facts facts) throws IOException {
    FileState file = facts.file();
    moved = true;
    if (!facts.isAtHand()) {
      file.baseStamp = UNKNOWN;
      return;
    }
    side.local.keep(facts.theirs(), side.work.aside(file.path, Hold.KEPT));
    file.rebase();
    if (file.kind == Kind.PAYLOAD) {
      side.outcome.repair(
          file.path,
          Messages.get(facts.here() == NONE ? "repair.removedHere" : "repair.replacedHere"));
    }
  }

  /** One path can be a file on one side, and a folder on the other. Of two that stay, that wins. */
  private boolean clearWay(Facts incoming) throws IOException {
    String path = incoming.file().path;
    String parent = Layout.parentOf(path);
    if (Layout.isEntry(parent) && side.local.stat(parent) != null) {
      FileState blocker = side.table.get(parent);
      boolean gone = giveWay(blocker) || (!waitsFor(blocker, path) && setAside(blocker));
      side.table.put(blocker);
      return gone;
    }
    if (!side.local.isFolder(path)) {
      return true;
    }
    boolean asks = false;
    List<FileState> inside = new ArrayList<>(side.table.below(path));
    inside.sort(Comparator.comparing(file -> file.kind == Kind.COMPANION));
    for (FileState blocker : inside) {
      asks |= !giveWay(blocker) && waitsFor(blocker, path);
      side.table.put(blocker);
    }
    side.local.removeFolder(path);
    if (!side.local.isFolder(path)) {
      return true;
    }
    if (!asks && takeAsCopy(incoming)) {
      settled(incoming);
      incoming.file().set(Flag.DELETED, true);
    }
    return false;
  }

  /** Whether the remote has to be asked first, or another computer to finish removing it. */
  private boolean waitsFor(FileState blocker, String incoming) throws IOException {
    Notes.Heard heard = notes.about(blocker.path);
    boolean waits = blocker.is(Flag.LIST) || (heard.isOpen() && heard.replaces(blocker.local));
    if (waits) {
      side.outcome.leave(Left.ARRIVING, incoming);
    }
    return waits;
  }

  /** Removes it if it is on its way out. Returns whether it is gone. */
  private boolean giveWay(FileState blocker) throws IOException {
    if (blocker.local != NONE && facts(blocker) instanceof Facts facts && facts.here() != NONE) {
      if (rules.isReplaced(facts)
          || (!blocker.is(Flag.LIST) && decide(facts) == Step.REMOVE_HERE)) {
        remove(facts);
      }
    }
    return blocker.local == NONE;
  }

  /** Makes the file here a conflict copy. */
  private boolean setAside(FileState file) throws IOException {
    moved = true;
    if (!side.local.copy(file, null)) {
      return false;
    }
    long mark = file.local;
    FileState copy = replacer.freeCopy(file.path, "", mark);
    Place place = side.local.top.resolve(copy.path);
    if (!(copy.local == mark
        ? replacer.remove(file, Hold.NOT)
        : side.withNamesHeld(() -> side.local.remove(file, place)))) {
      return false;
    }
    file.set(Flag.DELETED, file.base != NONE);
    side.local.refresh(copy);
    madeCopy(copy);
    return true;
  }

  /** Makes the remote's file a conflict copy here. */
  private boolean takeAsCopy(Facts facts) throws IOException {
    moved = true;
    FileState copy = replacer.freeCopy(facts.file().path, "", facts.there());
    if (copy.local != facts.there()
        && !replacer.place(copy, facts.theirs(), facts.there(), Hold.KEPT)) {
      return false;
    }
    madeCopy(copy);
    return true;
  }

  private void madeCopy(FileState copy) throws IOException {
    side.outcome.conflicts++;
    side.table.put(copy);
    if (copy.remoteStamp == NONE) {
      copy.rebase();
      side.table.put(copy);
      toSend.add(copy.path);
    }
  }
}
