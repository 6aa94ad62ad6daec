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

  private static final String ACCEPT = "If it was you who restored it, run `coffer accept`.";
  private static final String RESTORE =
      "Get it back with `coffer restore`, or from your provider's version history. " + ACCEPT;
  private static final String BOTH =
      "Look for a conflict copy on the device that wrote it, or get it from your provider's version"
          + " history. `coffer accept` gives it up.";
  private static final String WAIT =
      "Check that every device syncs: look at its sync client, or at `coffer status` if its vault"
          + " is linked.";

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
    return difference.kind() == Kind.PENDING && storage.membership.lookout().isStrict();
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
    journal
        .forgeries()
        .forEach(file -> alerts.add(describe(new Chains.Fault(file.path(), Chains.FORGED, true))));
    journal.byReaders().forEach(fault -> alerts.add(describe(fault)));
    return alerts;
  }

  Alert describe(Chains.Fault fault) {
    return new Alert(
        fault.certain() ? Kind.FORGED_JOURNAL : Kind.INCOMPLETE_JOURNAL,
        "/",
        fault.storedPath(),
        "the journal has been tampered with%s: %s"
            .formatted(fault.certain() ? "" : ", unless sync has yet to finish", fault.problem()),
        "Check who can write in your cloud folder. `coffer accept` sets this part aside and goes"
            + " on from the files as they are.");
  }

  Alert describe(Difference d) {
    boolean folder = isFolder(d);
    String is =
        switch (d.kind()) {
          case STALE -> "an older version has been put back, in whole or in part";
          case REPLACED ->
              folder
                  ? "it has been made to lead to another folder"
                  : "it holds another file's bytes";
          case UNEXPECTED -> "it was deleted or never written here, and has been put in place";
          case DAMAGED -> "it has been cut short or altered" + unlessLate();
          case MISSING -> "it is gone, with no record of a deletion" + unlessLate();
          case MISPLACED ->
              "it holds what was another entry's, with no record of a rename" + unlessLate();
          case OVERWRITTEN ->
              "two devices changed it at once, and only one of the versions is here" + unlessLate();
          case UNCONFIRMED -> "it has changed, and the record of that has not arrived";
          case UNRECORDED ->
              "no writer has recorded it as it is, so a reader may have made it" + unlessLate();
          default -> "a change to it is recorded, and has not arrived";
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
          "%s as the last, unconfirmed work of %s, which has been revoked"
              .formatted(
                  entry == null ? "it was deleted or renamed" : "it has changed", revoked.label()),
          "If that was your work, `coffer accept VAULT --from %s` takes all of it."
              .formatted(revoked.shortId()),
          revoked.id());
    }
    String advice = d.kind() == Kind.OVERWRITTEN ? BOTH : d.kind().isDelay() ? WAIT : RESTORE;
    return new Alert(d.kind(), pathOf(d.key()), stored, is + expected(d.unmatched()), advice);
  }

  private String unlessLate() {
    return journal.isAlone() ? "" : ", unless sync has yet to finish";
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
    String what =
        switch (version.kind()) {
          case DIRECTORY_ID -> "the folder";
          case LINK_TARGET -> "the link";
          default -> "the " + version.size() + " bytes";
        };
    return "; expected %s that %s wrote at %s"
        .formatted(
            what,
            journal.author(head.change().dot()).map(Member::label).orElse("a device"),
            Instant.ofEpochMilli(head.change().time()).truncatedTo(ChronoUnit.SECONDS));
  }

  static Alert rolledBack() {
    return new Alert(
        Kind.ROLLED_BACK,
        "/",
        Segments.FOLDER,
        "the vault, or its journal, has been put back to an earlier state: changes that were"
            + " recorded are gone, and files that are out of date do not open",
        "If it was you who restored it, run `coffer accept`. If not, undo that in your provider's"
            + " version history, or get files back with `coffer restore`.");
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
