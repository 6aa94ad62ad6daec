package coffer.core.integrity;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.Alert;
import coffer.internal.JsonFormats;
import coffer.internal.WholeFiles;
import coffer.journal.Key;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The entries that have been seen to differ from the journal. They are kept on the device, without
 * their plain names, so that locking ends no alert. Its monitor is the last lock to be taken.
 */
public final class OpenAlerts {
  /** Stands for a plain path while the vault is locked. */
  static final String UNKNOWN_PATH = "?";

  private static final String FILE = "alerts";
  private static final int VERSION = 1;
  private static final int MOST = 10_000;
  private static final long PAUSE_NANOS = 1_000_000_000;

  /** Without a key it is of the whole vault, and without an alert it is too young for one. */
  private record Row(@Nullable Key key, @Nullable Alert alert) {}

  private record Stored(int version, @Nullable List<@Nullable Row> rows) {}

  private final Path file;
  private final Map<Key, Optional<Alert>> entries = new LinkedHashMap<>();
  private List<Alert> ofVault = new ArrayList<>();
  private boolean changed;
  private long nextSave = System.nanoTime();

  /** Takes the folder of this device's state. A file that cannot be read only loses knowledge. */
  public OpenAlerts(Path state) {
    file = state.resolve(FILE);
    try {
      if (JsonFormats.COMPACT.fromJson(Files.readString(file), Stored.class)
              instanceof Stored(int version, List<@Nullable Row> rows)
          && version == VERSION
          && rows != null) {
        rows.stream().filter(Objects::nonNull).forEach(this::load);
      }
    } catch (IOException | JsonParseException _) {
      // Reading those entries, or a check, raises them again.
    }
  }

  synchronized Set<Key> keys() {
    return Set.copyOf(entries.keySet());
  }

  /** As they last stood. */
  public synchronized List<Alert> alerts() {
    List<Alert> all = new ArrayList<>(ofVault);
    if (ofVault.stream().noneMatch(alert -> alert.kind() == Alert.Kind.ROLLED_BACK)) {
      entries.values().forEach(alert -> alert.ifPresent(all::add));
    }
    return all;
  }

  synchronized void put(Key key, @Nullable Alert alert) {
    if (entries.size() < MOST || entries.containsKey(key)) {
      Optional<Alert> next = Optional.ofNullable(alert).map(OpenAlerts::withoutPath);
      changed |= !next.equals(entries.put(key, next));
    }
  }

  synchronized void remove(Key key) {
    changed |= entries.remove(key) != null;
  }

  synchronized boolean hasJournalFault() {
    return ofVault.stream()
        .map(Alert::kind)
        .anyMatch(
            kind -> kind == Alert.Kind.FORGED_JOURNAL || kind == Alert.Kind.INCOMPLETE_JOURNAL);
  }

  synchronized void setOfVault(List<Alert> alerts) {
    changed |= !alerts.equals(ofVault);
    ofVault = alerts;
  }

  /** At most once a second, since a program may meet thousands. */
  synchronized void saveSoon() {
    if (System.nanoTime() - nextSave >= 0) {
      save();
    }
  }

  public synchronized void save() {
    if (!changed) {
      return;
    }
    List<@Nullable Row> rows = new ArrayList<>();
    ofVault.forEach(alert -> rows.add(new Row(null, alert)));
    entries.forEach((key, alert) -> rows.add(new Row(key, alert.orElse(null))));
    try {
      if (rows.isEmpty()) {
        Files.deleteIfExists(file);
      } else {
        WholeFiles.replace(
            file, JsonFormats.COMPACT.toJson(new Stored(VERSION, rows)).getBytes(UTF_8));
      }
      changed = false;
    } catch (IOException _) {
      // A full home, or a copy of which this device keeps nothing. They stand while it is unlocked.
    }
    nextSave = System.nanoTime() + PAUSE_NANOS;
  }

  private void load(Row row) {
    Optional<Alert> alert = Optional.ofNullable(row.alert).filter(known -> known.kind() != null);
    if (row.key == null) {
      alert.ifPresent(ofVault::add);
    } else if (row.key.directoryId() != null && row.key.name() != null) {
      entries.put(row.key, alert);
    }
  }

  private static Alert withoutPath(Alert alert) {
    return new Alert(
        alert.kind(),
        UNKNOWN_PATH,
        alert.storedPath(),
        alert.problem(),
        alert.advice(),
        alert.revokedDevice());
  }
}
