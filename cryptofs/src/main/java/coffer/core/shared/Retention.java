package coffer.core.shared;

import coffer.core.records.Cut;
import coffer.core.records.IndexedSegment;
import coffer.core.shared.PieceIndex.Found;
import coffer.core.shared.PieceIndex.Known;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.HistoryFolder;
import coffer.fs.SharedHistory.Notice;
import coffer.fs.SharedHistory.Setting;
import coffer.journal.Statement;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * Drops the files in {@code history/} that the setting no longer wants, and puts back any other
 * that goes. Every device follows the same rule, and allows the others some slack in it.
 */
final class Retention {
  private static final long DAY = Statements.DAY;
  private static final long RECENT = 3 * DAY;

  /** Half of what can be listed, however small they are. */
  private static final int MOST_PIECES = 100_000;

  private static final long RETRY = TimeUnit.MINUTES.toMicros(10);

  private final SharedStore store;
  private final PieceIndex pieces;
  private final HistoryFolder folder;
  private final SharedNotes notes;

  // By the hash of a checkpoint, since finding them reads all of that.
  private final Map<String, Set<String>> packsBefore = new HashMap<>();

  /** The pieces made here since the last run. With its index, one may not fit after all. */
  final Set<String> written = new HashSet<>();

  /** For sync, on its own thread. */
  volatile Set<String> dropped = Set.of();

  Retention(SharedStore store) {
    this.store = store;
    pieces = store.pieces;
    folder = store.folder;
    notes = store.notes;
  }

  /** How much more may be shared, if all that is not recent gives way. */
  long room(long now) throws IOException {
    Set<String> ids = ids(store.statements.keptByAll());
    return notes.setting.bytes()
        - pieces.all().stream()
            .filter(
                one -> one.dropped() == 0 && one.time() > now - RECENT && !ids.contains(one.pin()))
            .mapToLong(this::cost)
            .sum();
  }

  /** So that no more than the most fit in any quota. */
  private long cost(Known piece) {
    return Math.max(piece.size(), notes.setting.bytes() / MOST_PIECES);
  }

  /** The id of one of these snapshots that needs a piece; or empty. */
  String pinOf(String piece, List<Snapshot> snapshots) throws IOException {
    for (Found found : snapshots.isEmpty() ? List.<Found>of() : pieces.partsIn(piece)) {
      if (store.contents.holderOf(found.part(), snapshots) instanceof Snapshot snapshot) {
        return snapshot.id().toString();
      }
    }
    return "";
  }

  /** Returns a notice if any has had to be put back since the user last confirmed. */
  List<Notice> run(long now) throws IOException {
    Set<String> inVault = folder.inVault();
    Set<String> kept = folder.kept();
    addPacks(now);
    List<Snapshot> snapshots = store.statements.keptByAll();
    List<Known> all = pieces.all();
    Set<String> purged = purged();
    Set<String> ids = ids(snapshots);
    List<Known> standing =
        all.stream()
            .filter(one -> !purged.contains(one.name()))
            .filter(
                one ->
                    one.dropped() == 0 || inVault.contains(one.name()) || ids.contains(one.pin()))
            .toList();
    Setting setting = notes.setting;
    Set<String> wanted = wanted(standing, setting, snapshots, Known::time, now);
    Set<String> sure = null;
    Set<String> gone = new HashSet<>();
    for (Known one : all) {
      String name = one.name();
      boolean needed = wanted.contains(name);
      if (needed && !isWhole(one, inVault.contains(name))) {
        sure =
            sure != null ? sure : wanted(standing, withSlack(setting), snapshots, Known::time, now);
        needed = sure.contains(name);
        if (needed) {
          putBack(one, kept.contains(name), now);
        }
      }
      // Also one that is about to go, which may have come while the vault was locked.
      if (!kept.contains(name)
          && inVault.contains(name)
          && !store.statements.purgedHere().contains(name)
          && isWhole(one, true)) {
        var _ = folder.keep(name);
      }
      if (needed != (one.dropped() == 0)) {
        pieces.set(name, "dropped", needed ? 0 : now);
      }
      if (!needed) {
        gone.add(name);
        if (one.dropped() == 0 && !purged.contains(name) && isPushedOut(one, now)) {
          notes.pushedOutAt = now;
        }
      }
    }
    notes.lastQuota = setting.bytes();
    written.clear();
    dropped = Set.copyOf(gone);
    drop(Sets.intersection(gone, inVault));
    forget(all.stream().filter(one -> gone.contains(one.name())).toList(), folder.kept(), now);
    List<Notice> notices = new ArrayList<>(account(gone));
    if (notes.pushedOutAt > notes.confirmedAt) {
      notices.add(Notice.toConfirm(notes.pushedOutAt, Messages.get("shared.pushedOut")));
    }
    return notices;
  }

  /**
   * Whether a piece that no longer fits is too young for that. A piece's date is only its maker's
   * word, so whoever holds a key can make room for nothing that came after it.
   */
  private boolean isPushedOut(Known one, long now) {
    Setting setting = notes.setting;
    return one.name().endsWith(HistoryFolder.PIECE)
        && one.pin().isEmpty()
        && !written.contains(one.name())
        && store.hasHadOtherDevices()
        && now - one.time() < Math.min(RECENT, withSlack(setting.days()) * DAY)
        && setting.bytes() >= notes.lastQuota;
  }

  Set<String> surelyWanted(long now) throws IOException {
    Set<String> purged = purged();
    List<Known> standing =
        pieces.all().stream()
            .filter(one -> one.dropped() == 0 && !purged.contains(one.name()))
            .toList();
    return wanted(
        standing, withSlack(notes.setting), store.statements.keptByAll(), Known::time, now);
  }

  private Set<String> purged() {
    return store.statements.purges().keySet().stream()
        .flatMap(purge -> purge.pieces().stream())
        .collect(Collectors.toSet());
  }

  private void addPacks(long now) throws IOException {
    Set<String> packs = store.archive.packs();
    pieces.indexed().forEach(packs::remove);
    for (String pack : packs) {
      for (Place place : folder.places(pack).stream().limit(1).toList()) {
        pieces.tables.transaction(() -> pieces.add(pack, 0, place.stat(), now));
      }
    }
  }

  /**
   * Old pieces go first, oldest first, and recent ones newest first: so no flood of writes pushes
   * out what was replaced just before it.
   */
  private Set<String> wanted(
      List<Known> files,
      Setting setting,
      List<Snapshot> snapshots,
      ToLongFunction<Known> age,
      long now)
      throws IOException {
    Set<String> wanted = new HashSet<>(Lists.transform(files, Known::name));
    Set<String> ids = ids(snapshots);
    List<Known> counted =
        files.stream()
            .filter(one -> one.name().endsWith(HistoryFolder.PIECE) && !ids.contains(one.pin()))
            .toList();
    long used = counted.stream().mapToLong(this::cost).sum();
    Iterable<Known> order =
        Iterables.concat(
            Iterables.filter(counted, one -> one.time() <= now - RECENT),
            Iterables.filter(counted.reversed(), one -> one.time() > now - RECENT));
    for (Known one : order) {
      if (used > setting.bytes() || now - age.applyAsLong(one) > setting.days() * DAY) {
        used -= cost(one);
        String pin = pinOf(one.name(), snapshots);
        if (pin.isEmpty()) {
          wanted.remove(one.name());
        } else {
          pieces.set(one.name(), "pin", pin);
        }
      }
    }
    List<Cut.ByReach> cuts = Lists.transform(snapshots, Snapshot::cut);
    if (store.archive.base(now - setting.auditDays() * DAY, cuts) instanceof IndexedSegment base) {
      if (!packsBefore.containsKey(base.hash())) {
        packsBefore.put(base.hash(), store.archive.before(base));
      }
      wanted.removeAll(packsBefore.get(base.hash()));
    }
    return wanted;
  }

  private static Setting withSlack(Setting setting) {
    return new Setting(
        setting.on(),
        withSlack(setting.days()),
        setting.bytes() / 5 * 4,
        withSlack(setting.auditDays()));
  }

  private static int withSlack(int days) {
    return Math.max(1, days - 2);
  }

  private boolean isWhole(Known one, boolean listed) throws IOException {
    if (!listed || !(folder.inVault(one.name()).statIfExists() instanceof Stat stat)) {
      return false;
    }
    if (PieceIndex.stampOf(stat).equals(one.stamp())) {
      return true;
    }
    boolean sound = HistoryFolder.isSound(folder.inVault(one.name()));
    if (sound) {
      pieces.set(one.name(), "stamp", PieceIndex.stampOf(stat));
    }
    return sound;
  }

  /** Not over and over, where a device whose clock is far off goes on dropping it. */
  private void putBack(Known one, boolean hasCopy, long now) throws IOException {
    if (one.missed() == 0
        || (hasCopy && Math.abs(now - one.missed()) > RETRY)
        || (hasCopy && isAccepted(one))) {
      boolean back = hasCopy && folder.putBack(one.name());
      if (back || one.missed() == 0) {
        pieces.set(one.name(), "missed", now);
      }
    }
  }

  private boolean isAccepted(Known missed) {
    return missed.missed() <= Math.max(notes.confirmedAt, notes.lossesAcceptedAt);
  }

  private void drop(Set<String> names) throws IOException {
    if (names.stream().anyMatch(name -> name.endsWith(HistoryFolder.PACK))
        && store.statements.newestSetting() instanceof Statement setting) {
      store.state(setting); // Its own segment may be among them.
    }
    for (String name : names) {
      folder.inVault(name).unlink();
    }
  }

  /** This device's copies last by what it has agreed to, from when it first saw them. */
  private void forget(List<Known> gone, Set<String> kept, long now) throws IOException {
    List<Known> copies =
        gone.stream()
            .filter(
                one ->
                    kept.contains(one.name())
                        && !store.statements.purgedHere().contains(one.name()))
            .toList();
    Set<String> wanted = new HashSet<>(held(copies, now));
    if (!copies.isEmpty()) {
      wanted.addAll(wanted(copies, notes.accepted, store.statements.snapshots(), Known::seen, now));
    }
    boolean anyPack = false;
    for (Known one : gone) {
      if (kept.contains(one.name()) && !wanted.contains(one.name())) {
        folder.forget(one.name());
        anyPack |= one.name().endsWith(HistoryFolder.PACK);
      } else if (one.dropped() != 0 && now - one.dropped() > 30 * DAY) {
        pieces.remove(one.name());
      }
    }
    pieces.catchUp(now);
    if (anyPack) {
      store.intake.reset();
      store.changed();
    }
  }

  /**
   * What has pushed recent pieces out of the vault could push them out of the copies too. So while
   * that or a cut of the quota is not confirmed, a quota's worth of those that came first stays.
   */
  private List<String> held(List<Known> copies, long now) {
    if (notes.pushedOutAt <= notes.confirmedAt && notes.setting.bytes() >= notes.accepted.bytes()) {
      return List.of();
    }
    List<String> held = new ArrayList<>();
    long room = notes.accepted.bytes();
    // Of those that came together, it is the later ones that an early date pushes out.
    for (Known one :
        copies.reversed().stream().sorted(Comparator.comparingLong(Known::seen)).toList()) {
      if ((one.dropped() == 0 ? now : one.dropped()) - one.time() < RECENT
          && now - one.seen() <= notes.accepted.days() * DAY
          && one.size() <= room) {
        room -= one.size();
        held.add(one.name());
      }
    }
    return held;
  }

  private List<Notice> account(Set<String> gone) throws IOException {
    List<Known> needed = pieces.all().stream().filter(one -> !gone.contains(one.name())).toList();
    notes.usedBytes =
        needed.stream()
            .filter(one -> one.name().endsWith(HistoryFolder.PIECE))
            .mapToLong(Known::size)
            .sum();
    List<Known> missed = needed.stream().filter(one -> !isAccepted(one)).toList();
    if (missed.isEmpty()) {
      return List.of();
    }
    int lost = 0;
    for (Known one : missed) {
      lost +=
          folder.inVault(one.name()).statIfExists() instanceof Stat stat
                  && isWhole(one, stat.isRegular())
              ? 0
              : 1;
    }
    return List.of(
        Notice.toConfirm(
            missed.stream().mapToLong(Known::missed).max().orElseThrow(),
            lost == 0
                ? Messages.get("shared.tamperedAndBack", missed.size())
                : Messages.get("shared.tampered", missed.size(), lost)));
  }

  private static Set<String> ids(List<Snapshot> snapshots) {
    return snapshots.stream().map(snapshot -> snapshot.id().toString()).collect(Collectors.toSet());
  }
}
