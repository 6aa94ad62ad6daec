package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.core.integrity.StoredRecords;
import coffer.core.integrity.StoredRecords.Expected;
import coffer.core.integrity.StoredRecords.Judgement;
import coffer.core.integrity.StoredRecords.Standing;
import coffer.core.store.Permissions;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder.Held;
import coffer.sync.local.WorkFolder.Hold;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Puts back what sync took out of a locked vault, where no signed record bears that out. */
public final class UncheckedFiles {
  private final LocalSide side;
  private final StoredRecords records;
  private final Review review;

  private UncheckedFiles(LocalSide side, StoredRecords records, Review review) {
    this.side = side;
    this.records = records;
    this.review = review;
  }

  /** For a vault that has just been unlocked, before anything reads it. It needs no remote. */
  public static void check(LocalSide side) throws IOException {
    if (side.unlocked != null && side.records != null) {
      new UncheckedFiles(side, side.records, new Review(side, side.unlocked, side.records)).run();
    }
  }

  private void run() throws IOException {
    List<Held> all = side.work.held(Hold.UNCHECKED).reversed();
    if (all.isEmpty()) {
      side.work.dropUnchecked();
      return;
    }
    records.catchUp();
    Map<String, List<Held>> byFolder =
        all.stream().collect(Collectors.groupingBy(held -> Layout.folderOf(held.path())));
    side.together(
        () -> {
          for (var in : byFolder.entrySet()) {
            for (Held held : in.getValue()) {
              distrust(side.table.get(held.path()));
            }
            List<Expected> missing = review.folder(in.getKey());
            for (Held held : in.getValue()) {
              if (settle(held, missing)) {
                missing = review.folder(in.getKey());
              }
            }
          }
        });
    side.work.dropUnchecked();
  }

  /** What took a held file's place is read whole, also if the state that said so has been lost. */
  private void distrust(FileState file) throws IOException {
    side.local.read(file); // With no mark, a second look at a recent file would drop the flag.
    file.set(Flag.UNCHECKED, file.local != NONE);
    side.table.put(file);
  }

  /** Returns whether it is back in the vault. */
  private boolean settle(Held held, List<Expected> missing) throws IOException {
    Judgement was =
        Permissions.despiteMode(
            held.place(), 0400, () -> records.judge(held.path(), held.place(), false));
    FileState file = side.table.get(held.path());
    side.local.refresh(file);
    long stamp = file.localStamp;
    Standing now = file.local == NONE ? Standing.STALE : review.judge(file, false).standing();
    side.table.put(file);
    boolean readable = now.isGood() || now == Standing.EARLIER;
    boolean wanted =
        switch (was.standing()) {
          case NEWEST ->
              file.kind == Layout.Kind.COMPANION
                  ? !readable
                  : missing.stream().anyMatch(one -> one.version() == was.version());
          case EARLIER, MOVED -> !readable && review.isMissing(held.path(), was);
          case UNKNOWN -> now == Standing.DAMAGED;
          case STALE, DAMAGED -> false;
        };
    if (wanted && putBack(held, file, was.standing(), now == Standing.NEWEST, stamp)) {
      return true;
    }
    if (wanted || was.standing() == Standing.UNKNOWN || review.isAnyMissing()) {
      held.place().renameTo(side.local.makeParents(side.work.aside(held.path(), Hold.KEPT)));
    }
    return false;
  }

  /** What is there now stays if it is the newest, or has been written since it had that stamp. */
  private boolean putBack(Held held, FileState file, Standing was, boolean newest, long stamp)
      throws IOException {
    long mark = Permissions.despiteMode(held.place(), 0400, () -> side.local.markOf(held.place()));
    String parent = Layout.parentOf(held.path());
    if (Layout.isEntry(parent) && side.local.stat(parent) != null) { // A file has taken the name.
      String inside = held.path().substring(parent.length());
      return placeAsCopy(parent, inside, held, mark);
    }
    side.local.refresh(file);
    if (newest || file.localStamp != stamp || side.local.isFolder(held.path())) {
      return placeAsCopy(held.path(), "", held, mark);
    }
    if (!new Replacer(side).place(file, held.place(), mark, Hold.KEPT)) {
      side.table.put(file);
      return false;
    }
    // As if the remote's change had yet to be looked at, which the journal's rules now do.
    file.sent(FileState.UNKNOWN);
    file.set(Flag.OURS, false);
    // Another computer may honestly have removed a folder that a third has put something in, or a
    // version whose successor has yet to come, or one that was changed here meanwhile.
    file.set(
        Flag.CONTESTED,
        file.kind == Layout.Kind.COMPANION || was.isReplaced() || records.isContested(file.path));
    file.set(Flag.RECORDED, was.isReplaced());
    file.set(Flag.LIST, true);
    side.table.put(file);
    return true;
  }

  private boolean placeAsCopy(String path, String inside, Held held, long mark) throws IOException {
    Replacer replacer = new Replacer(side);
    FileState copy = replacer.freeCopy(path, inside, mark);
    boolean done = replacer.place(copy, held.place(), mark, Hold.KEPT);
    side.table.put(copy);
    return done;
  }
}
