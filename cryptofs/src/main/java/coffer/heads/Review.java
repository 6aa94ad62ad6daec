package coffer.heads;

import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.fs.WitnessState.State;
import coffer.heads.Lags.Lag;
import coffer.heads.Memory.Book;
import coffer.heads.Progress.Finding;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import coffer.witness.Wire;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Holds one copy of a vault against what its witness has last said. It calls nobody. */
public final class Review {
  /** How long sync may take before a delay is an alert. */
  public static final Duration PATIENCE = Duration.ofMinutes(15);

  /** How long an answer counts. */
  static final Duration FRESH = Duration.ofSeconds(55);

  private static final String ROSTER = "roster";

  /** A segment that is not here, and the head that names it. */
  private record Absent(Mark mark, Told head) {}

  final Book book;
  final long refusingSince;
  final Set<String> revocations;
  final List<String> records = new ArrayList<>();
  final List<Mark> segments = new ArrayList<>();

  /** The ids of the former writers on whose word a revocation is awaited. */
  final List<String> contested = new ArrayList<>();

  /** The ids of the devices whose changes are overdue. */
  final List<String> overdue = new ArrayList<>();

  private final Setting setting;
  private final Members members;
  private final Progress progress;
  private final List<Told> heads;
  private final List<Mark> givenUp;
  private final long now = Contact.clock.millis();
  private final List<Alert> alerts = new ArrayList<>();
  private final Map<String, Lag> lagging = new HashMap<>();
  private boolean unread;

  /** Empty if the vault has no witness. */
  public static Optional<Review> of(Contact contact, Members members, Progress progress) {
    return contact.setting(members).map(at -> new Review(contact.file, at, members, progress));
  }

  private Review(MemoryFile file, Setting setting, Members members, Progress progress) {
    this.setting = setting;
    this.members = members;
    this.progress = progress;
    Memory memory = file.read();
    book = memory.peek(setting);
    // One that no longer reports could never end that.
    refusingSince = members.roster().mayWrite(members.self().id()) ? book.refusingSince : 0;
    heads = Told.all(book.heads.values(), members, book);
    givenUp = new ArrayList<>(book.givenUp);
    heads.stream().filter(Told::counts).forEach(head -> givenUp.addAll(head.report().givenUp()));
    revocations = Told.awaitedRevocations(members, book);
    if (members.self().isActive()) { // Else it lacks the keys to later records, and is told why.
      Lags lags = new Lags(file.folder);
      reviewRoster(lags);
      members.roster().members().forEach(author -> review(author, lags));
      lags.save(progress.live);
    }
    reviewWitness();
    if (memory.pinned
        && members.setting() instanceof Setting its
        && !its.key().equals(setting.key())) {
      alerts.add(Wording.notTheVaults(setting, its));
    }
  }

  public WitnessState state() {
    List<WitnessState.Device> devices =
        members.roster().active(Member.Role.DEVICE).stream().map(this::describe).toList();
    long oldest = lagging.values().stream().mapToLong(this::age).max().orElse(0);
    return new WitnessState(
        setting.url(),
        setting.key(),
        setting.strict(),
        inOneWord(devices),
        Wording.timeOrNull(book.answered),
        Wording.timeOrNull(book.failingSince),
        book.problem,
        book.untold && !members.roster().isReader(members.self().id()),
        oldest / 1000,
        devices,
        List.copyOf(alerts));
  }

  /** Whether something is wrong that no waiting for sync explains. */
  boolean isAlarmed() {
    return book.wentBack != 0
        || book.cloned != 0
        || alerts.stream()
            .map(Alert::kind)
            .anyMatch(kind -> kind == Alert.Kind.FORKED || kind == Alert.Kind.OTHER_WITNESS);
  }

  private State inOneWord(List<WitnessState.Device> devices) {
    if (alerts.stream()
        .map(Alert::kind)
        .anyMatch(k -> !k.isDelay() && k != Alert.Kind.NO_WITNESS)) {
      return State.ALERT;
    } else if (!lagging.isEmpty()) {
      return State.BEHIND;
    } else if (book.failingSince != 0 || (setting.strict() && refusingSince != 0)) {
      return State.UNREACHABLE;
    } else if (isStale() || !members.self().isActive()) {
      return State.UNASKED;
    } else if (devices.stream().anyMatch(WitnessState.Device::isSilent)) {
      return State.PARTIAL;
    }
    return unread ? State.UNREAD : State.CURRENT;
  }

  private boolean isStale() {
    return Math.abs(now - book.answered) > FRESH.toMillis();
  }

  private void reviewRoster(Lags lags) {
    List<Told> tellers = new ArrayList<>();
    records.addAll(revocations);
    for (Told head : heads) {
      List<String> missing = head.missing(members, book.givenUpRecords);
      if (missing.isEmpty()
          && head.report().revocations().stream().noneMatch(revocations::contains)) {
        continue;
      }
      if (head.counts()) {
        records.addAll(missing);
        tellers.add(head);
      } else if (!revocations.isEmpty() && head.weight() == Told.Weight.CONTESTED) {
        contested.add(head.teller());
        tellers.add(head);
      }
    }
    Told first =
        tellers.stream()
            .min(Comparator.comparing(Told::counts).thenComparingLong(Told::received))
            .orElse(null);
    if (first != null && first.by() instanceof Member teller) {
      Lag lag =
          lags.of(
              ROSTER,
              new Lag(null, records.getFirst(), first.received(), now),
              known ->
                  !members.records().contains(known.record())
                      && !book.givenUpRecords.contains(known.record()));
      lagging.put(ROSTER, lag);
      alerts.add(
          revocations.isEmpty()
              ? Wording.rosterBehind(teller, lag.posted(), isOverdue(lag))
              : Wording.revocation(teller, first.counts(), lag.posted()));
    }
  }

  private void review(Member device, Lags lags) {
    List<Absent> absent = new ArrayList<>();
    for (Told head : heads.stream().filter(Told::counts).toList()) {
      for (Mark mark : head.report().segments()) {
        if (!mark.member().equals(device.id()) || !members.counts(mark)) {
          continue;
        }
        Finding found = find(mark, head.teller());
        unread |= found == Finding.UNREAD;
        if (found == Finding.MISSING) {
          absent.add(new Absent(mark, head));
        } else if (found == Finding.DIFFERS && !segments.contains(mark)) {
          segments.add(mark);
          alerts.add(Wording.twoVersions(device));
        }
      }
    }
    if (absent.isEmpty()) {
      return;
    }
    absent.forEach(one -> segments.add(one.mark));
    Absent first =
        absent.stream().min(Comparator.comparingLong(one -> one.head.received())).orElseThrow();
    Lag lag =
        lags.of(
            device.id(),
            new Lag(first.mark, null, first.head.received(), now),
            known -> known.segment() instanceof Mark m && find(m, device.id()) == Finding.MISSING);
    lagging.put(device.id(), lag);
    Report own = headOf(device).filter(Told::counts).map(Told::report).orElse(Report.EMPTY);
    if (isOverdue(lag)) {
      overdue.add(device.id());
    }
    alerts.add(
        isOverdue(lag) && own.lacks().contains(members.self().id())
            ? Wording.apart(device, lag.posted())
            : Wording.behind(device, lag.posted(), own.unlocked(), isOverdue(lag)));
  }

  private void reviewWitness() {
    if (book.cloned != 0) {
      alerts.add(Wording.cloned(book.cloned));
    }
    if (book.wentBack != 0) {
      alerts.add(Wording.wentBack(book.wentBack));
    }
    if (book.otherKey) {
      alerts.add(Wording.otherKey(setting));
    } else if (setting.strict() && book.failingSince != 0) {
      alerts.add(Wording.noWitness(setting, String.valueOf(book.problem), book.failingSince));
    } else if (setting.strict() && refusingSince != 0) {
      alerts.add(
          Wording.noWitness(
              setting,
              Objects.requireNonNullElse(book.problem, Messages.get("witness.noReport")),
              refusingSince));
    }
  }

  private Finding find(Mark mark, String teller) {
    return givenUp.stream().anyMatch(gone -> gone.covers(mark))
        ? Finding.READ
        : progress.find(mark, teller);
  }

  /** From when it was noticed: a laptop that has slept for a week needs a moment to sync. */
  private boolean isOverdue(Lag lag) {
    return now - lag.noticed() >= PATIENCE.toMillis();
  }

  /** Compares no time of one clock with another's. */
  private long age(Lag lag) {
    return Math.max(now - lag.noticed(), book.answeredThere - lag.posted());
  }

  private Optional<Told> headOf(Member member) {
    return heads.stream().filter(head -> head.teller().equals(member.id())).findFirst();
  }

  private WitnessState.Device describe(Member device) {
    Optional<Told> head = headOf(device);
    Optional<Wire.LockState> lock =
        book.locks.stream()
            .filter(one -> one.member().equals(device.signingKey()) && !one.shut())
            .findFirst();
    return new WitnessState.Device(
        device.id(),
        device.name(),
        device.id().equals(members.self().id()),
        Wording.timeOrNull(head.map(Told::received).orElse(0L)),
        head.filter(told -> told.report().unlocked()).isPresent(),
        Wording.timeOrNull(lagging.get(device.id()) instanceof Lag lag ? lag.posted() : 0),
        lock.isPresent(),
        Wording.timeOrNull(lock.map(Wire.LockState::lastUnlock).orElse(0L)),
        lock.map(Wire.LockState::failures).orElse(0),
        members.roster().isReader(device.id()));
  }
}
