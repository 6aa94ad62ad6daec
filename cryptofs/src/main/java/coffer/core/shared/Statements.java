package coffer.core.shared;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.records.Bursts;
import coffer.core.records.Cut;
import coffer.core.records.RecordIndex;
import coffer.core.records.RecordIndex.Stated;
import coffer.core.shared.SharedNotes.Hold;
import coffer.core.store.Storage;
import coffer.fs.History;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Notice;
import coffer.fs.SharedHistory.Setting;
import coffer.journal.Notary;
import coffer.journal.Statement;
import coffer.journal.Statement.Purge;
import coffer.journal.Statement.SnapshotDeleted;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.jspecify.annotations.Nullable;

/** What all devices' statements come to here, where another's cannot erase anything unconfirmed. */
public final class Statements {
  /** Who keeps a snapshot. */
  public enum Keeper {
    ALL,
    /** This device, from before another's burst of changes. */
    AFTER_BURST,
    /** This device, though another has deleted it. */
    AFTER_DELETION
  }

  /** {@code member} is the id of the device that made it. */
  public record Snapshot(
      UUID id, String name, long time, String member, Cut.ByReach cut, Keeper keeper) {}

  static final long DAY = TimeUnit.DAYS.toMicros(1);

  private static final byte[] NAMES = {(byte) 0xff, 's'}; // No directory has such an id.

  /** Of two at one time, the one that keeps more is the later. */
  private static final Comparator<Statement.Setting> SETTING_ORDER =
      Comparator.comparingLong(Statement.Setting::time)
          .thenComparing(Statement.Setting::shared)
          .thenComparingInt(Statement.Setting::days)
          .thenComparingLong(Statement.Setting::bytes)
          .thenComparingInt(Statement.Setting::auditDays);

  private final RecordIndex index;
  private final Storage storage;
  private final Notary notary;
  private final SharedNotes notes;
  private final List<Stated> all = new ArrayList<>();
  private long generation;

  // As of the last update.
  private List<Snapshot> snapshots = List.of();
  private final Map<Purge, Long> purges = new LinkedHashMap<>();
  private final Set<String> purgedHere = new HashSet<>();
  private final List<Notice> notices = new ArrayList<>();
  private Statement.@Nullable Setting newest;

  Statements(RecordIndex index, Storage storage, SharedNotes notes) {
    this.index = index;
    this.storage = storage;
    this.notes = notes;
    notary = Objects.requireNonNull(storage.format.notary());
  }

  /** Oldest first, each with a name of its own. */
  public List<Snapshot> snapshots() {
    return snapshots;
  }

  public String encrypt(String snapshotName) {
    return storage
        .format
        .cryptor()
        .fileNameCryptor()
        .encryptFilename(BaseEncoding.base64Url(), snapshotName, NAMES);
  }

  List<Snapshot> keptByAll() {
    return snapshots.stream().filter(snapshot -> snapshot.keeper == Keeper.ALL).toList();
  }

  /** Each with its time by this device's clock, which its author's may be ahead of. */
  Map<Purge, Long> purges() {
    return purges;
  }

  /** The pieces that this device has purged, or agreed to the purging of. */
  Set<String> purgedHere() {
    return purgedHere;
  }

  List<Notice> notices() {
    return notices;
  }

  Statement.@Nullable Setting newestSetting() {
    return newest;
  }

  void update(long indexGeneration, long now) throws IOException {
    if (generation != indexGeneration) {
      all.clear();
      generation = indexGeneration;
    }
    all.addAll(index.statements(all.size()));
    purges.clear();
    purgedHere.clear();
    notices.clear();
    updateSetting(now);
    Map<UUID, Snapshot> byId = new LinkedHashMap<>();
    for (Stated one : all) {
      switch (one.statement()) {
        case Statement.Snapshot made ->
            byId.putIfAbsent(
                made.id(),
                new Snapshot(
                    made.id(),
                    decrypt(made),
                    made.time(),
                    one.member(),
                    new Cut.ByReach(made.reaches()),
                    Keeper.ALL));
        case SnapshotDeleted gone -> delete(one, gone, byId, now);
        case Purge purge -> purge(one, purge, now);
        default -> {}
      }
    }
    List<Snapshot> found = new ArrayList<>(byId.values());
    notes.holds.removeIf(hold -> now - hold.noticed > 2 * DAY * notes.accepted.days());
    for (Hold hold : notes.holds) {
      hold.ended |= now - hold.noticed > notes.accepted.days() * DAY;
      if (!hold.ended) {
        found.add(announce(hold));
      }
    }
    snapshots = namedApart(found);
  }

  private void updateSetting(long time) {
    List<Stated> stated =
        all.stream()
            .filter(one -> one.statement() instanceof Statement.Setting)
            .sorted(Comparator.comparing(Statements::settingOf, SETTING_ORDER))
            .toList();
    newest = stated.isEmpty() ? null : settingOf(stated.getLast());
    Board board = notary.roster().board();
    if (board != null && Setting.decidedBy(board).orElse(null) instanceof Setting decided) {
      notes.sharingSince = decided.on() && !notes.setting.on() ? time : notes.sharingSince;
      notes.setting = decided;
      notes.accepted = decided;
      return;
    }
    if (newest == null) {
      return;
    }
    Setting now = Settings.of(newest);
    if (board != null && notes.stored) { // No writer shortens it alone.
      now = notes.setting.longest(now);
    }
    if (now.on() && !notes.setting.on()) {
      notes.sharingSince = Math.min(newest.time(), time); // Its author's clock may be ahead.
    }
    notes.setting = now;
    notes.accepted = notes.stored ? notes.accepted.longest(now) : now;
    List<String> cuts = Settings.cuts(notes.accepted, now);
    if (!cuts.isEmpty()) {
      Stated cause = lastToCut(stated, cuts);
      notices.add(
          Notice.toConfirm(
              settingOf(cause).time(),
              Messages.get("shared.cut", label(cause), String.join(", ", cuts))));
    }
  }

  /** A later setting repeats the parts that its author has left alone. */
  private Stated lastToCut(List<Stated> stated, List<String> cuts) {
    int at = stated.size() - 1;
    while (at > 0
        && Settings.cuts(notes.accepted, Settings.of(settingOf(stated.get(at - 1))))
            .containsAll(cuts)) {
      at--;
    }
    return stated.get(at);
  }

  private static Statement.Setting settingOf(Stated stated) {
    return (Statement.Setting) stated.statement();
  }

  private void delete(Stated stated, SnapshotDeleted gone, Map<UUID, Snapshot> byId, long now) {
    if (!(byId.remove(gone.id()) instanceof Snapshot was) || !awaitsUser(stated, now)) {
      return;
    }
    byId.put(
        was.id,
        new Snapshot(was.id, was.name, was.time, was.member, was.cut, Keeper.AFTER_DELETION));
    notices.add(
        Notice.toConfirm(
            gone.time(),
            Messages.get("shared.snapshotDeleted", label(stated), notes.accepted.days())));
  }

  private void purge(Stated stated, Purge purge, long now) {
    purges.put(
        purge, notes.purgeTimes.computeIfAbsent(placeOf(stated), _ -> Math.min(purge.time(), now)));
    if (awaitsUser(stated, now)) {
      notices.add(
          Notice.toConfirm(
              purge.time(), Messages.get("shared.purged", label(stated), notes.accepted.days())));
    } else {
      purgedHere.addAll(purge.pieces());
    }
  }

  /** A device that has only just joined has nothing of its own to keep. */
  private boolean awaitsUser(Stated stated, long now) {
    if (stated.member().equals(notary.memberId())) {
      return false;
    }
    long heard = notes.heard.computeIfAbsent(placeOf(stated), _ -> notes.stored ? now : 0);
    return heard != 0 && now - heard < notes.accepted.days() * DAY;
  }

  private static String placeOf(Stated stated) {
    return stated.stream() + "/" + stated.sequence();
  }

  private Snapshot announce(Hold hold) {
    Bursts.Burst burst = hold.burst;
    if (!hold.followed) {
      boolean mayBeUndone =
          notes.holds.stream()
              .anyMatch(other -> other.burst.restore() && other.burst.time() > burst.time());
      String device = label(burst.member());
      String began = History.instant(burst.time()).truncatedTo(ChronoUnit.SECONDS).toString();
      String told =
          Messages.get(
              burst.restore() ? "burst.ofRestore" : "burst",
              device,
              burst.files(),
              began,
              hold.name);
      notices.add(
          new Notice(
              hold.noticed,
              mayBeUndone ? Messages.get("burst.mayBeUndone", told) : told,
              false,
              new SharedHistory.Burst(device, burst.files(), began, hold.name)));
    }
    return new Snapshot(
        idOf(hold),
        hold.name,
        burst.time(),
        notary.memberId(),
        new Cut.ByReach(burst.before()),
        Keeper.AFTER_BURST);
  }

  static UUID idOf(Hold hold) {
    return UUID.nameUUIDFromBytes(hold.name.getBytes(UTF_8));
  }

  /** Two devices may have chosen one name at once. Every device gives it to the same one. */
  private static List<Snapshot> namedApart(List<Snapshot> found) {
    found.sort(
        Comparator.comparing((Snapshot one) -> one.keeper != Keeper.ALL)
            .thenComparingLong(Snapshot::time)
            .thenComparing(Snapshot::id));
    Set<String> taken = new HashSet<>();
    found.replaceAll(
        one ->
            taken.add(one.name)
                ? one
                : new Snapshot(
                    one.id,
                    one.name + '-' + one.id.toString().substring(0, 8),
                    one.time,
                    one.member,
                    one.cut,
                    one.keeper));
    found.sort(Comparator.comparingLong(Snapshot::time));
    return List.copyOf(found);
  }

  private String decrypt(Statement.Snapshot made) {
    try {
      return storage
          .format
          .cryptor()
          .fileNameCryptor()
          .decryptFilename(BaseEncoding.base64Url(), made.name(), NAMES);
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      return made.id().toString();
    }
  }

  private String label(Stated stated) {
    return label(stated.member());
  }

  String label(String member) {
    return notary
        .roster()
        .member(member)
        .map(Member::label)
        .orElseGet(() -> Messages.get("device.another"));
  }
}
