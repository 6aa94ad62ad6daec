package coffer.core.integrity;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.core.view.View;
import coffer.fs.Alert;
import coffer.fs.Alert.Kind;
import coffer.fs.DamageException;
import coffer.fs.DamageException.Category;
import coffer.journal.Chains;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Segments;
import coffer.journal.Version;
import coffer.sgx.FileKind;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import com.google.common.io.BaseEncoding;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;

/** Decides which differences to tell a user of, and in what words. */
public final class AlertReporter {
  /** How long sync may take before a delay is worth a warning. */
  static final Duration PATIENCE = Duration.ofMinutes(15);

  /** What reads and checks have met, until it is found to have ended. */
  final OpenAlerts open;

  private final Storage storage;
  private final View view;
  private final Journal journal;
  private final Consumer<DamageException> report;

  private final Set<String> announced = ConcurrentHashMap.newKeySet();

  AlertReporter(
      Storage storage,
      View view,
      Journal journal,
      OpenAlerts open,
      Consumer<DamageException> report) {
    this.open = open;
    this.storage = storage;
    this.view = view;
    this.journal = journal;
    this.report = report;
  }

  void remember(Difference difference) {
    open.put(difference.key(), isDue(difference) ? describe(difference) : null);
  }

  /** Remembers what a read has met, and tells of it if it is due. */
  void raise(Difference difference) {
    remember(difference);
    open.saveSoon();
    // A conflict copy may be seconds behind. A status shows the alert meanwhile.
    if (difference.kind() == Kind.OVERWRITTEN ? isLate(difference) : isDue(difference)) {
      report.accept(refusal(difference));
    }
  }

  /** Tells once of what is wrong with the journal itself. */
  public void announceJournal() {
    if (!storage.folders.isPresent()) {
      return;
    }
    for (Alert alert : ofJournal()) {
      if (announced.add(alert.storedPath())) {
        report.accept(toException(alert));
      }
    }
  }

  /** A vault that was put back as a whole raises one question, and not one for each file. */
  DamageException refusal(Difference difference) {
    return toException(isRollback(List.of(difference)) ? rolledBack() : describe(difference));
  }

  /** A device that only reads knows it by stale files together with a journal that is behind. */
  boolean isRollback(List<Difference> differences) {
    return journal.hasLostSegments()
        || (differences.stream().anyMatch(d -> d.blocksReading()) && journal.isBehind());
  }

  boolean isDue(Difference difference) {
    Kind kind = difference.kind();
    if (storage.membership.isRevoked()) { // It cannot read the records that would explain the rest.
      return difference.blocksReading();
    }
    return difference.blocksReading()
        || difference.revokedAuthor() != null
        || (kind == Kind.OVERWRITTEN && difference.unmatched().stream().anyMatch(Head::confirmed))
        || kind == Kind.MISPLACED
        || isWithheld(difference)
        || journal.isAlone()
        || isLate(difference);
  }

  /** A strict vault serves no older version, or withholding only the data would still work. */
  boolean isWithheld(Difference difference) {
    return difference.kind() == Kind.PENDING && storage.membership.witnessLink().isStrict();
  }

  private static boolean isLate(Difference difference) {
    return System.currentTimeMillis() - difference.since() > PATIENCE.toMillis();
  }

  /** What can be told without reading the journal through. */
  List<Alert> ofJournal() {
    List<Alert> alerts = new ArrayList<>();
    if (journal.hasLostSegments()) {
      alerts.add(rolledBack());
    }
    journal.forgeries().forEach(file -> alerts.add(describe(Chains.Fault.forged(file.path()))));
    journal.byReaders().forEach(fault -> alerts.add(describe(fault)));
    return alerts;
  }

  Alert describe(Chains.Fault fault) {
    return new Alert(
        fault.certain() ? Kind.FORGED_JOURNAL : Kind.INCOMPLETE_JOURNAL,
        "/",
        fault.storedPath(),
        Messages.get(
            fault.certain() ? "journal.tampered" : "journal.tamperedOrLate", fault.problem()),
        Messages.get("journal.tampered.advice"));
  }

  Alert describe(Difference d) {
    boolean folder = isFolder(d);
    String is =
        switch (d.kind()) {
          case STALE -> Messages.get("alert.stale");
          case REPLACED ->
              folder ? Messages.get("alert.otherFolder") : Messages.get("alert.otherBytes");
          case UNEXPECTED -> Messages.get("alert.unexpected");
          case DAMAGED -> unlessLate(Messages.get("alert.damaged"));
          case MISSING -> unlessLate(Messages.get("alert.missing"));
          case MISPLACED -> unlessLate(Messages.get("alert.misplaced"));
          case OVERWRITTEN -> unlessLate(Messages.get("alert.overwritten"));
          case UNCONFIRMED -> Messages.get("alert.unconfirmed");
          case UNRECORDED -> unlessLate(Messages.get("alert.unrecorded"));
          default -> Messages.get("alert.pending");
        };
    Entry entry = d.entry();
    String stored =
        entry != null
            ? entry.payload().path()
            : d.directory().place().resolve(view.names.storedFor(d.key().name())).path();
    if (d.revokedAuthor() instanceof Member revoked) {
      return new Alert(
          d.kind(),
          pathOf(d.key()),
          stored,
          Messages.get(
              entry == null ? "alert.revokedDeleted" : "alert.revokedChanged", revoked.label()),
          Messages.get("alert.revoked.advice", revoked.shortId()),
          revoked.id());
    }
    String advice =
        d.kind() == Kind.OVERWRITTEN
            ? Messages.get("alert.overwritten.advice")
            : Messages.get(d.kind().isDelay() ? "alert.delay.advice" : "alert.advice");
    return new Alert(d.kind(), pathOf(d.key()), stored, is + expected(d.unmatched()), advice);
  }

  private String unlessLate(String problem) {
    return journal.isAlone() ? problem : Messages.get("alert.unlessLate", problem);
  }

  private static boolean isFolder(Difference d) {
    return d.found() instanceof Version found && found.kind() == FileKind.DIRECTORY_ID;
  }

  /** The end of an alert's problem, which says what should be there; or nothing. */
  String expected(List<Head> heads) {
    if (heads.isEmpty() || !(heads.getFirst().version() instanceof Version version)) {
      return "";
    }
    Head head = heads.getFirst();
    String author =
        journal
            .author(head.change().dot())
            .map(Member::label)
            .orElseGet(() -> Messages.get("device.unknown"));
    Instant time = Instant.ofEpochMilli(head.change().time()).truncatedTo(ChronoUnit.SECONDS);
    return switch (version.kind()) {
      case DIRECTORY_ID -> Messages.get("expected.folder", author, time);
      case LINK_TARGET -> Messages.get("expected.link", author, time);
      default -> Messages.get("expected.bytes", author, time, version.size());
    };
  }

  static Alert rolledBack() {
    return new Alert(
        Kind.ROLLED_BACK,
        "/",
        Segments.FOLDER,
        Messages.get("alert.rolledBack"),
        Messages.get("alert.rolledBack.advice"));
  }

  private static DamageException toException(Alert alert) {
    return new DamageException(
        alert.kind().isDelay() ? Category.DELAY : Category.VIOLATION,
        alert.storedPath(),
        alert.problem() + ". " + alert.advice());
  }

  /** By the journal's own account, since the entries themselves may be gone. */
  private String pathOf(Key key) {
    StringBuilder path = new StringBuilder();
    Set<String> seen = new HashSet<>();
    Key at = key;
    while (at != null && seen.add(at.directoryId())) {
      path.insert(0, '/' + plainName(at));
      if (at.directoryId().isEmpty()) {
        return path.toString();
      }
      String parent = at.directoryId();
      at = journal.entryOf(parent);
      if (at == null && view.links.entryOf(parent) instanceof Entry unrecorded) {
        at = JournalObserver.keyOf(unrecorded.directory(), unrecorded.name());
      }
    }
    return "?" + path;
  }

  public String plainName(Key key) {
    String name = key.name();
    try {
      return storage
          .format
          .cryptor()
          .fileNameCryptor()
          .decryptFilename(
              BaseEncoding.base64Url(),
              name.substring(0, Math.max(0, name.length() - Names.SUFFIX.length())),
              key.directoryId().getBytes(UTF_8));
    } catch (AuthenticationFailedException _) {
      return "?";
    }
  }
}
