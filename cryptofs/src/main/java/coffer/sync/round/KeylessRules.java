package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder.Hold;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;

/**
 * Decides with no journal to ask: for a Cryptomator vault, and for a sealed one that is locked. In
 * a sealed vault what it gives up is held until the journal can say whether that was right.
 */
record KeylessRules(LocalSide side, boolean unsettled) implements Rules {
  // A sealed file's layout, as docs/vault-format.md has it.
  private static final byte[] PREAMBLE = "COFFER".getBytes(US_ASCII);
  private static final int HEADER = 48;
  private static final int NONCE = 12;
  private static final int OVERHEAD = 28;
  private static final int BLOCK = 32_768 + OVERHEAD;

  @Override
  public Step decide(Facts facts) throws IOException {
    if (facts.here() == facts.there()) {
      return Step.AGREE;
    }
    if (!facts.changedThere()) {
      return changedOnlyHere(facts);
    }
    Step step = facts.there() == NONE ? goneThere(facts) : changedThere(facts);
    // Until its record is here, unlocking would put the old version back.
    boolean early = side.sealed && facts.here() != NONE && facts.heard().isOpen();
    return early && (step == Step.TAKE || step == Step.REMOVE_HERE) ? Step.WAIT : step;
  }

  @Override
  public Hold hold(Facts facts) {
    boolean announced = facts.heard().replaces(facts.here());
    if (side.sealed) { // The last version that was judged here is the one to fall back on.
      return announced && facts.file().is(Flag.UNCHECKED) ? Hold.NOT : Hold.UNCHECKED;
    }
    // An old key file would go on opening the vault with the old password.
    return announced ? Hold.NOT : Hold.KEPT;
  }

  private Step changedOnlyHere(Facts facts) throws IOException {
    FileState file = facts.file();
    if (file.is(Flag.OUTSIDE) && !unsettled && (facts.here() != NONE || file.is(Flag.DELETED))) {
      return Step.KEEP_THEIRS;
    }
    if (facts.here() == NONE) {
      if (file.is(Flag.DELETED) || file.is(Flag.LOST)) {
        return file.is(Flag.DELETED) ? Step.REMOVE_THERE : Step.FETCH_BACK;
      }
      return unsettled ? Step.NEEDS_KEYS : Step.LEAVE;
    }
    if (facts.there() == NONE || file.is(Flag.RECORDED)) {
      return Step.SEND;
    }
    if (unsettled) { // It may be torn.
      return Step.NEEDS_KEYS;
    }
    boolean spoilt =
        side.sealed
            && (file.wasBase(facts.here())
                || !side.local.reading(file.path, () -> isWellFormed(file, stored(file))));
    return spoilt ? Step.FETCH_BACK : Step.SEND;
  }

  private Step goneThere(Facts facts) {
    if (facts.file().path.equals(Layout.MASTER_KEY)) {
      return facts.heard().isOpen() ? Step.WAIT : Step.REPAIR;
    }
    if (facts.isAnnounced()) {
      return facts.isCrossed() ? Step.SEND : Step.REMOVE_HERE;
    }
    if (facts.isCrossed()) {
      return Step.SEND;
    }
    if (facts.heard().isOpen()) { // Some remotes delete before they replace.
      return Step.WAIT;
    }
    return trustsUnannounced() ? Step.REMOVE_HERE : Step.REPAIR;
  }

  private Step changedThere(Facts facts) throws IOException {
    FileState file = facts.file();
    boolean ours = facts.here() != NONE;
    if (ours && file.wasBase(facts.there()) && !facts.heard().replaces(facts.here())) {
      if (side.sealed || side.memory.distrust) {
        return facts.heard().any() ? Step.SEND : Step.REPAIR;
      }
      if (facts.isAnnounced() || facts.isCrossed()) {
        return Step.KEEP_NAME;
      }
    }
    if (!facts.isAnnounced()) {
      if (facts.isUnfinished() && ours && side.local.startsWith(file.path, facts.theirs())) {
        return Step.SEND;
      }
      if (facts.heard().isOpen() && !facts.isCrossed()) {
        return Step.WAIT;
      }
      if (facts.isUnfinished() && ours) { // A client that writes no notes may have crossed it.
        return new CutUploads(side).isOne(facts) ? Step.REPLACE_PART : Step.KEEP_NAME;
      }
      if (facts.isUnfinished()) { // Ours, of a file that has been deleted since.
        return Step.REMOVE_THERE;
      }
      if (side.sealed && (!isWellFormed(file, facts.theirs()) || (ours && addsNothing(facts)))) {
        return ours ? Step.REPAIR : Step.REFUSE;
      }
      if (!trustsUnannounced() && (ours || (side.memory.established && !facts.isSeparatedCopy()))) {
        return facts.changedHere() || !side.sealed ? keepOurs(facts) : Step.NEEDS_KEYS;
      }
    }
    return facts.isCrossed() ? Step.YIELD_NAME : Step.TAKE;
  }

  private Step keepOurs(Facts facts) {
    return facts.here() != NONE ? Step.KEEP_NAME : side.sealed ? Step.NEEDS_KEYS : Step.TAKE;
  }

  /** Cryptomator's apps write no notes, and nor does another sync client on a sealed vault. */
  private boolean trustsUnannounced() {
    return side.sealed
        ? side.memory.expectsUnannounced(Duration.ofHours(1))
        : !side.memory.distrust;
  }

  private Place stored(FileState file) {
    return side.local.top.resolve(file.path);
  }

  private boolean isWellFormed(FileState file, Place place) throws IOException {
    if (file.path.endsWith(".c9s")) {
      return place.stat().size() > 0;
    }
    try (Descriptor opened = place.open(Place.Access.READ)) {
      long size = opened.place().stat().size() - HEADER;
      return size % BLOCK >= OVERHEAD
          && Arrays.equals(side.local.bytes(opened, 0, PREAMBLE.length), PREAMBLE);
    }
  }

  /** Every write draws a new nonce. A file that differs from ours with none is damaged. */
  private boolean addsNothing(Facts facts) throws IOException {
    FileState file = facts.file();
    try (Descriptor theirs = facts.theirs().open(Place.Access.READ);
        Descriptor ours =
            side.local.reading(file.path, () -> stored(file).open(Place.Access.READ))) {
      for (long at = HEADER; at < file.remoteSize; at += BLOCK) {
        if (!Arrays.equals(
            side.local.bytes(theirs, at, NONCE), side.local.bytes(ours, at, NONCE))) {
          return false;
        }
      }
      return true;
    }
  }
}
