package coffer.heads;

import coffer.core.store.WitnessLink;
import coffer.fs.Alert;
import coffer.fs.WitnessState;
import coffer.heads.Contact.News;
import coffer.journal.Journal;
import coffer.sgx.EnclaveException;
import coffer.sgx.Roster;
import coffer.sgx.SealedCryptor;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an unlocked vault in touch with its witness, on a thread that exists only once it has one.
 * A request only reads the {@link Gate}.
 */
public final class WitnessMonitor implements WitnessLink {
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration POLL = Duration.ofSeconds(30);
  private static final Duration STRICT_POLL = Duration.ofSeconds(15);
  private static final Duration RETRY = Duration.ofSeconds(5);

  /** How long locking and unlocking wait for a witness that has just failed. */
  private static final Duration BRIEFLY = Duration.ofSeconds(1);

  /**
   * What writing depends on.
   *
   * @param awaited the revocations that have to be here
   * @param answered when the witness last did
   */
  private record Gate(Set<String> awaited, boolean strict, boolean alarmed, long answered) {
    static final Gate OPEN = new Gate(Set.of(), false, false, 0);
  }

  /** What a head comes of. Only a change of this is news. */
  private record Sources(Members members, List<Mark> newest, List<String> lacks) {}

  private record Followed(Journal journal, Runnable catchUp) {}

  private final Contact contact;
  private final boolean readOnly;
  private final @Nullable Thread firstCall;
  private volatile Members members;
  private volatile Gate gate = Gate.OPEN;
  private volatile @Nullable SealedCryptor cryptor;
  private volatile @Nullable Followed followed;
  private volatile boolean owes;
  private volatile boolean finished;
  private volatile boolean hasWitness;
  private volatile List<String> overdue = List.of();
  private volatile @Nullable Sources told;

  // Taken before the journal's monitor, so that no older review can replace a newer one's gate.
  private final Object reviewing = new Object();
  // Guarded by this, which is the last lock to be taken.
  private @Nullable Thread thread;

  /** Asks at once, so that the answer comes while the password is stretched. */
  public WitnessMonitor(Contact contact, Members members, boolean readOnly) {
    this.contact = contact;
    this.members = members;
    this.readOnly = readOnly;
    firstCall = contact.setting(members).isEmpty() ? null : ask(members, null);
  }

  /** Has a read-only vault make up for a report that has failed. Not for a backup copy. */
  public void tellIfUntold() {
    owes =
        members.roster().mayWrite(members.self().id())
            && contact
                .setting(members)
                .filter(at -> contact.file.read().peek(at).untold)
                .isPresent();
  }

  /** Waits for the first answer, and decides whether anything may be written. */
  public void begin(SealedCryptor unlocked) {
    cryptor = unlocked;
    if (firstCall == null) {
      return;
    }
    await(firstCall);
    if (contact.setting(members).filter(at -> contact.readToken(at).isEmpty()).isPresent()) {
      await(ask(members, signer()));
    }
    var _ = review();
  }

  /** It may be called under any lock. */
  public void rosterIs(Roster roster) {
    if (!roster.records().equals(members.roster().records())) {
      members = members.after(roster);
      if (members.setting() != null) {
        hasWitness = true;
      }
      wake();
    }
  }

  public boolean allowsWriting() {
    Gate now = gate;
    return members.records().containsAll(now.awaited)
        && !(now.strict && (now.alarmed || isOlder(now.answered, Review.FRESH)));
  }

  @Override
  public void follow(Journal journal, Runnable catchUp) {
    followed = new Followed(journal, catchUp);
    if (isStrict() && gate.answered != 0 && isOlder(gate.answered, STRICT_POLL)) {
      var _ = state(true); // Opening has taken long.
    }
    if (isStrict()
        && posts()
        && contact
            .setting(members)
            .filter(at -> contact.file.read().peek(at).refusingSince != 0)
            .isPresent()) {
      var _ = tell(true); // Or the refusal of its last head would keep it shut for good.
      var _ = review();
    }
    wake();
  }

  @Override
  public Optional<WitnessState> state(boolean fresh) {
    if (fresh) {
      contact.ask(members, signer());
    }
    return review().map(Review::state);
  }

  @Override
  public boolean isStrict() {
    return gate.strict;
  }

  @Override
  public List<Alert> accept() {
    // What this user has been shown, and nothing that a new answer might add.
    if (readOnly || !(review().orElse(null) instanceof Review before)) {
      return List.of();
    }
    contact.forgive(members, signer(), before);
    told = null;
    List<Alert> left = review().map(after -> after.state().alerts()).orElse(List.of());
    return before.state().alerts().stream().filter(alert -> !left.contains(alert)).toList();
  }

  @Override
  public void finish() {
    Thread running;
    synchronized (this) {
      finished = true;
      running = thread;
    }
    if (running == null) {
      return;
    }
    running.interrupt();
    Uninterruptibles.joinUninterruptibly(running);
    if (posts()) {
      if (contact.isDispensable(members)) {
        contact.patience = BRIEFLY;
      }
      try {
        var _ = review().isPresent() && tell(false);
      } catch (EnclaveException | UncheckedIOException _) {
        contact.noteUntold(members);
      }
    }
  }

  private synchronized void wake() {
    if (thread != null) {
      LockSupport.unpark(thread);
    } else if (!finished && followed != null && (firstCall != null || members.setting() != null)) {
      thread = Thread.ofPlatform().name("witness").daemon().start(this::run);
    }
  }

  private void run() {
    long called = firstCall != null ? gate.answered : 0;
    boolean failed = false;
    while (!finished) {
      try {
        Duration pause = failed ? RETRY : isStrict() ? STRICT_POLL : POLL;
        if (isOlder(called, pause) || (!failed && hasNews())) {
          called = Contact.clock.millis();
          failed = review().isPresent() && !call();
          var _ = review();
        }
      } catch (EnclaveException | UncheckedIOException _) {
        failed = true; // Requests meet the same, and report it.
      }
      LockSupport.parkNanos(TICK.toNanos());
    }
  }

  private boolean hasNews() {
    return posts() && hasWitness && !sources().equals(told);
  }

  private boolean call() {
    if (hasNews()) {
      return tell(true);
    }
    contact.ask(members, signer());
    Optional<Memory.Book> book = contact.setting(members).map(contact.file.read()::peek);
    if (book.filter(b -> b.untold || b.wentBack != 0 || !Shutter.locksToShut(b, members).isEmpty())
        .isPresent()) {
      told = null;
    }
    return book.filter(found -> found.failingSince != 0).isEmpty();
  }

  private boolean tell(boolean unlocked) {
    Sources now = sources();
    boolean done =
        contact.tell(
            now.members, signer(), new News(progress(), readOnly ? null : unlocked, now.lacks));
    told = done ? now : null;
    return done;
  }

  private Optional<Review> review() {
    synchronized (reviewing) {
      if (firstCall == null && members.setting() == null && !hasWitness) {
        return Optional.empty();
      }
      if (followed instanceof Followed open && !finished) {
        open.catchUp.run();
      }
      Optional<Review> review = Review.of(contact, members, progress());
      gate = review.map(this::gateAfter).orElse(Gate.OPEN);
      overdue = review.map(found -> found.overdue).orElse(List.of());
      hasWitness = review.isPresent();
      return review;
    }
  }

  private Gate gateAfter(Review review) {
    boolean strict = review.state().strict();
    // A setting that arrives in the middle of a write gets the time for a first answer.
    long grace = gate.strict || followed == null ? gate.answered : Contact.clock.millis();
    long answered = isOlder(review.book.answered, Review.FRESH) ? grace : review.book.answered;
    long refusing = review.refusingSince;
    return new Gate(
        review.revocations,
        strict,
        review.isAlarmed(),
        refusing != 0 ? Math.min(answered, refusing) : answered);
  }

  private boolean posts() {
    return (!readOnly || owes) && members.self().isActive();
  }

  private Sources sources() {
    return new Sources(members, progress().newest, overdue);
  }

  private Progress progress() {
    return followed instanceof Followed open ? Progress.of(open.journal) : Progress.UNKNOWN;
  }

  private Signer signer() {
    return Signer.device(members.self(), Objects.requireNonNull(cryptor));
  }

  private Thread ask(Members now, @Nullable Signer signer) {
    return Thread.ofPlatform().name("witness").daemon().start(() -> contact.ask(now, signer));
  }

  private void await(Thread call) {
    if (contact.isDispensable(members)) {
      Uninterruptibles.joinUninterruptibly(call, BRIEFLY);
    } else {
      Uninterruptibles.joinUninterruptibly(call);
    }
  }

  /** By the clock on the wall, which also runs while the computer sleeps. */
  private static boolean isOlder(long time, Duration age) {
    return Math.abs(Contact.clock.millis() - time) > age.toMillis();
  }
}
