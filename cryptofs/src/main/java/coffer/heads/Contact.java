package coffer.heads;

import coffer.heads.Memory.Book;
import coffer.sgx.RosterRecord;
import coffer.sgx.internal.Messages;
import coffer.sgx.internal.Signatures;
import coffer.witness.Head;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls a vault's witness, and remembers what it has said, so that it cannot take that back. */
public final class Contact {
  /** Tests move it. */
  static volatile InstantSource clock = InstantSource.system();

  private static final int SENT_KEPT = 8;

  /** What a head is to say beyond the roster. A null {@code unlocked} keeps the last head's. */
  public record News(Progress progress, @Nullable Boolean unlocked, List<String> lacks) {
    public static News of(Progress progress) {
      return new News(progress, null, List.of());
    }
  }

  final MemoryFile file;
  volatile Duration patience = WitnessClient.PATIENCE;

  /** Takes the folder in which this device keeps what it knows of the vault. */
  public Contact(Path deviceFolder) {
    file = new MemoryFile(deviceFolder.resolve("witness"));
  }

  /** Whether a later Coffer has written what this device remembers. */
  public boolean isTooNew() {
    return file.isNewer();
  }

  /** The one that this device goes by. It leaves one only at the next {@link #ask}. */
  public Optional<Setting> setting(Members members) {
    Memory memory = file.read();
    if (!(memory.setting instanceof Setting remembered)) {
      return Optional.ofNullable(members.setting());
    }
    boolean alsoStrict = memory.pinned && members.setting() instanceof Setting its && its.strict();
    return Optional.of(
        alsoStrict ? new Setting(remembered.url(), remembered.key(), true) : remembered);
  }

  public Optional<String> readToken(Setting at) {
    return Optional.ofNullable(file.read().peek(at).readToken);
  }

  /** Whether the last call failed, and the vault can do without. */
  boolean isDispensable(Members members) {
    return (members.setting() == null || !members.setting().strict())
        && setting(members)
            .filter(at -> !at.strict() && file.read().peek(at).failingSince != 0)
            .isPresent();
  }

  /** Has this device go by a setting at once, and if {@code pinned}, whatever the roster says. */
  public void choose(@Nullable Setting setting, boolean pinned) {
    try (MemoryFile.Turn turn = file.take()) {
      turn.memory.setting = setting;
      turn.memory.pinned = pinned;
    }
  }

  /** Without a signer, it can only ask a witness whose token it has kept. */
  public void ask(Members members, @Nullable Signer signer) {
    if (setting(members).isPresent()) {
      try (MemoryFile.Turn turn = file.take()) {
        var _ = follow(turn.memory, members, signer);
      }
    }
  }

  /** Asks, posts, and shuts the locks of revoked devices. Returns whether all that is done. */
  public boolean tell(Members members, Signer signer, News news) {
    if (setting(members).isEmpty()) {
      return true;
    }
    try (MemoryFile.Turn turn = file.take()) {
      Wire.Heads answer = follow(turn.memory, members, signer);
      return !(turn.memory.setting instanceof Setting at)
          || tell(turn, at, answer, members, signer, news);
    }
  }

  /** The same at a witness that the vault has just left. */
  public void tellFormer(Setting at, Members members, Signer signer, News news) {
    try (MemoryFile.Turn turn = file.take()) {
      var _ =
          tell(
              turn, at, tryFetch(at, turn.memory.book(at), members, signer), members, signer, news);
    }
  }

  private boolean tell(
      MemoryFile.Turn turn,
      Setting at,
      Wire.@Nullable Heads answer,
      Members members,
      Signer signer,
      News news) {
    Book book = turn.memory.book(at);
    boolean told = false;
    try {
      if (answer != null) {
        Optional<String> open = new Shutter(client(at), at, signer).tend(book, members);
        told = post(turn, at, answer, members, signer, news, null) && open.isEmpty();
        book.problem = open.orElse(book.problem);
      }
    } catch (WitnessException e) {
      book.problem =
          e.kind == WitnessException.Kind.NOT_INVITED
              ? Messages.get("witness.notInvited", e.getMessage())
              : e.getMessage();
    }
    book.untold = !told; // Not before, or other processes would see each post as a failure.
    return told;
  }

  /** Posts at a witness that is not yet the vault's, which registers the vault there. */
  public boolean introduce(
      Setting at, Members members, Signer signer, News news, @Nullable String invite)
      throws WitnessException {
    try (MemoryFile.Turn turn = file.take()) {
      Wire.Heads answer = fetch(at, turn.memory.book(at), members, signer);
      Book book = turn.memory.book(at);
      long refusingSince = book.refusingSince;
      try {
        return post(turn, at, answer, members, signer, news, invite);
      } catch (WitnessException e) {
        book.refusingSince = refusingSince; // The caller is told, and changes nothing.
        throw e;
      }
    }
  }

  /** Whether the witness has a head of any member's. */
  public boolean isKnownAt(Setting at, Members members, Signer signer) throws WitnessException {
    Book book = new Book();
    var _ = fetch(at, book, members, signer);
    return book.heads.keySet().stream().anyMatch(key -> members.withKey(key).isPresent());
  }

  /** Notes that a change could not even be tried. */
  public void noteUntold(Members members) {
    try (MemoryFile.Turn turn = file.take()) {
      setting(members).ifPresent(at -> turn.memory.book(at).untold = true);
    }
  }

  /** Ends both lasting alarms, and the wait for what a review has found missing. */
  void forgive(Members members, Signer signer, Review shown) {
    try (MemoryFile.Turn turn = file.take()) {
      Wire.Heads answer = follow(turn.memory, members, signer);
      if (turn.memory.setting instanceof Setting at) {
        Book book = turn.memory.book(at);
        if (answer != null) {
          book.heads.values().retainAll(answer.heads());
          absorb(book, answer, members);
          book.givenUpLocks.addAll(Shutter.locksToShut(book, members));
        }
        book.wentBack = 0;
        book.cloned = 0;
        book.givenUp.addAll(shown.segments);
        book.givenUpRecords.addAll(shown.records);
        book.givenUpMembers.addAll(shown.contested); // Or a thief could stop the writing again.
      }
    }
  }

  /** Takes up the roster's setting, and asks. Null if there is no answer. */
  private Wire.@Nullable Heads follow(Memory memory, Members members, @Nullable Signer signer) {
    Setting next = members.setting();
    if (memory.setting instanceof Setting last && !last.equals(next)) {
      boolean same = next != null && next.key().equals(last.key());
      if (memory.pinned && !same) {
        return tryFetch(last, memory.book(last), members, signer);
      }
      // A thief could send this device elsewhere, while the provider withholds the revocation.
      if (!same || (next != null && !next.url().equals(last.url()))) {
        Book book = memory.book(last);
        Wire.Heads answer = tryFetch(last, book, members, signer);
        if (book.flooded || !Told.awaitedRevocations(members, book).isEmpty()) {
          return answer;
        }
      }
    }
    memory.setting = next;
    memory.pinned = false;
    return next == null ? null : tryFetch(next, memory.book(next), members, signer);
  }

  private Wire.@Nullable Heads tryFetch(
      Setting at, Book book, Members members, @Nullable Signer signer) {
    try {
      return signer == null && book.readToken == null ? null : fetch(at, book, members, signer);
    } catch (WitnessException e) {
      if (!Thread.currentThread().isInterrupted()) {
        book.failingSince = book.failingSince != 0 ? book.failingSince : clock.millis();
        book.otherKey = e.kind == WitnessException.Kind.OTHER_KEY;
        book.flooded = e.flooded;
        book.problem = e.getMessage();
      }
      return null;
    }
  }

  private Wire.Heads fetch(Setting at, Book book, Members members, @Nullable Signer signer)
      throws WitnessException {
    if (signer != null) {
      book.readToken = signer.readToken(at);
    }
    long asked = clock.millis();
    Wire.Heads answer = client(at).heads(Objects.requireNonNull(book.readToken));
    book.answered = asked;
    book.answeredThere = answer.time();
    book.problem = book.failingSince == 0 && book.untold ? book.problem : null;
    book.failingSince = 0;
    book.otherKey = false;
    book.flooded = false;
    book.locks = answer.locks();
    absorb(book, answer, members);
    book.beforeBoard =
        members.roster().board() == null
            || (book.beforeBoard && !Told.awaitedRevocations(members, book).isEmpty());
    return answer;
  }

  private static void absorb(Book book, Wire.Heads answer, Members members) {
    Map<String, Wire.Held> given = verified(book, answer);
    boolean back = !given.keySet().containsAll(book.heads.keySet());
    for (Map.Entry<String, Wire.Held> entry : given.entrySet()) {
      Wire.Held known = book.heads.get(entry.getKey());
      Head.Signed head = entry.getValue().head();
      if (known != null && known.head().text().equals(head.text())) {
        continue;
      }
      if (counter(entry.getValue()) <= counter(known)) {
        back = true;
        continue;
      }
      if (entry.getKey().equals(members.self().signingKey()) && !book.sent.contains(head.hash())) {
        book.cloned = book.cloned != 0 ? book.cloned : clock.millis();
      }
      if (known != null
          || book.heads.size() < Wire.MAX_MEMBERS // Or a witness could make up keys without end.
          || members.withKey(entry.getKey()).isPresent()) {
        book.heads.put(entry.getKey(), entry.getValue());
      }
    }
    book.wentBack = back && book.wentBack == 0 ? clock.millis() : book.wentBack;
  }

  /** By their keys. What the witness has made up, or taken from another vault, is left out. */
  static Map<String, Wire.Held> verified(Book book, Wire.Heads answer) {
    String address = Tokens.address(Objects.requireNonNull(book.readToken));
    Map<String, Wire.Held> found = new HashMap<>();
    for (Wire.Held held : Iterables.limit(answer.heads(), Wire.MAX_MEMBERS)) {
      try {
        Head head = held.head().read();
        var _ = Report.in(head);
        if (held.equals(book.heads.get(head.member()))
            || (head.vault().equals(address)
                && held.head().isBy(head.member(), Signatures::verify))) {
          found.put(head.member(), held);
        }
      } catch (IllegalArgumentException _) {
        // Likewise.
      }
    }
    return found;
  }

  /** False if this device could not note the head first, and so would take it for a clone's. */
  private boolean post(
      MemoryFile.Turn turn,
      Setting at,
      Wire.Heads answer,
      Members members,
      Signer signer,
      News news,
      @Nullable String invite)
      throws WitnessException {
    Book book = turn.memory.book(at);
    String key = signer.member().signingKey();
    Wire.Held last = book.heads.get(key);
    Wire.Held there = verified(book, answer).get(key);
    Report before = last == null ? Report.EMPTY : Report.in(last.head().read());
    Report report = report(before, book, members, signer, news);
    if (there == null || !there.equals(last) || !report.equals(before)) {
      Head.Signed head =
          new Head(
                  signer.address(at),
                  key,
                  counter(there),
                  counter(last) + 1,
                  Wire.JSON.toJsonTree(report).getAsJsonObject())
              .sign(signer.sign());
      book.sent.addFirst(head.hash());
      book.sent = first(SENT_KEPT, book.sent.stream());
      if (!turn.save()) {
        book.problem = Messages.get("witness.noHead", file.folder);
        return false;
      }
      try {
        book.heads.put(key, client(at).post(signer.writeToken(at), head, invite));
      } catch (WitnessException e) {
        book.refusingSince = book.refusingSince != 0 ? book.refusingSince : clock.millis();
        throw e;
      }
    }
    book.refusingSince = 0;
    book.problem = null;
    return true;
  }

  /** What the last head named and this copy lacks is named again, so that no head hides another. */
  private static Report report(
      Report before, Book book, Members members, Signer signer, News news) {
    Predicate<String> lacked =
        id -> !members.records().contains(id) && !book.givenUpRecords.contains(id);
    List<Mark> segments = new ArrayList<>();
    for (Mark mark : before.segments()) {
      if (members.counts(mark)
          && news.progress.find(mark, signer.member().id()) != Progress.Finding.READ
          && book.givenUp.stream().noneMatch(gone -> gone.covers(mark))) {
        segments.add(mark);
      }
    }
    for (Mark mark : Iterables.concat(news.progress.newest, news.progress.unreadPinned(members))) {
      if (segments.stream().noneMatch(kept -> kept.covers(mark))) {
        segments.add(mark);
      }
    }
    // Others need have no room for what a reader or a revoked member has signed.
    Predicate<RosterRecord> binding =
        members.roster().board() == null ? _ -> true : members.roster().standing()::contains;
    return new Report(
        records(members, binding, before.roster().stream().filter(lacked)),
        records(
            members,
            binding.and(RosterRecord::revokes),
            before.revocations().stream().filter(lacked)),
        first(Report.MOST, segments.stream()),
        news.unlocked != null ? news.unlocked : before.unlocked(),
        first(Report.MOST / 2, news.lacks.stream()),
        first(Report.MOST / 2, Lists.reverse(book.givenUp).stream()));
  }

  private static List<String> records(
      Members members, Predicate<RosterRecord> kind, Stream<String> carried) {
    Stream<String> own =
        members.roster().newest(kind).stream()
            .map(RosterRecord::id)
            .filter(id -> !id.equals(members.roster().vaultId())) // Not for a witness to know.
            .sorted();
    return first(Report.MOST, Stream.concat(own, carried));
  }

  private WitnessClient client(Setting at) {
    return at.client(patience);
  }

  private static long counter(Wire.@Nullable Held held) {
    return held == null ? 0 : held.head().read().counter();
  }

  private static <T> List<T> first(int count, Stream<T> values) {
    return new ArrayList<>(values.distinct().limit(count).toList());
  }
}
