package coffer.core.integrity;

import coffer.core.nodes.FileTree;
import coffer.core.store.Entry;
import coffer.core.view.Reached;
import coffer.fs.Evidence.Held;
import coffer.fs.Evidence.Named;
import coffer.internal.Walk;
import coffer.journal.Chains;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Notary;
import coffer.journal.Segments;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Gathers what is stored and what is recorded under each name, for an audit. */
public final class JournalEvidence {
  private final FileTree tree;
  private final JournalVerifier verifier;
  private final JournalObserver observer;
  private final Journal journal;
  private final Notary notary;

  public JournalEvidence(FileTree tree, JournalVerifier verifier) {
    this.tree = tree;
    this.verifier = verifier;
    this.observer = verifier.observer;
    this.journal = observer.journal;
    this.notary = Objects.requireNonNull(tree.storage.format.notary());
  }

  public Notary notary() {
    return notary;
  }

  public boolean isAlone() {
    return journal.isAlone();
  }

  public Chains chains() throws IOException {
    Chains chains = verifier.chains();
    return new Chains(chains.segments(), withLosses(chains.faults()));
  }

  public List<Chains.Fault> knownFaults() {
    journal.catchUp(true);
    return withLosses(
        journal.forgeries().stream().map(file -> Chains.Fault.forged(file.path())).toList());
  }

  private List<Chains.Fault> withLosses(List<Chains.Fault> others) {
    List<Chains.Fault> faults = new ArrayList<>(others);
    if (journal.hasLostSegments()) {
      String problem = Messages.get("journal.ownGone");
      faults.addFirst(new Chains.Fault(Segments.FOLDER, problem, true));
    }
    return faults;
  }

  public String plainName(Key key) {
    return observer.reporter.plainName(key);
  }

  public void inventory(Consumer<Named> visitor) throws IOException {
    Walk<Reached> walk = Walk.breadthFirst(Reached.top(tree.view), Reached::key);
    for (Reached in : walk) {
      for (Named named : settled(in)) {
        visitor.accept(named);
        for (Held held : named.held()) {
          if (held.version() instanceof Version version) {
            walk.add(
                new Reached(named.path(), tree.view.directories.withId(version.directoryId())));
          }
        }
      }
    }
  }

  /** Looks a second time at what differs, with nothing being made or moved meanwhile. */
  private List<Named> settled(Reached in) throws IOException {
    List<Named> all = new ArrayList<>();
    Set<String> differing = new HashSet<>();
    for (Named named : look(in, _ -> true)) {
      if (named.held().size() == named.expected().size()
          && named.held().stream().allMatch(one -> one.verdict().equals("current"))) {
        all.add(named);
      } else {
        differing.add(named.key().name());
      }
    }
    if (!differing.isEmpty()) {
      observer.policy.poll(true);
      all.addAll(tree.view.lock.exclusively(() -> look(in, differing::contains)));
    }
    return all;
  }

  private List<Named> look(Reached in, Predicate<String> wanted) throws IOException {
    List<Entry> entries = null;
    try {
      entries = observer.comparison.entriesIn(in.directory());
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
    }
    var byName = observer.comparison.byName(in.directory(), entries == null ? List.of() : entries);
    byName.keySet().removeIf(wanted.negate());
    List<Named> found = new ArrayList<>();
    for (var named : byName.entrySet()) {
      Key key = new Key(in.directory().id(), named.getKey());
      List<Held> held = new ArrayList<>();
      List<Head> expected = weigh(key, named.getValue(), held);
      if (entries == null) {
        String stored =
            in.directory().place().resolve(tree.view.names.storedFor(key.name())).path();
        held.add(new Held(stored, false, null, "unreadable"));
      }
      found.add(new Named(key, in.pathOf(plainName(key)), held, expected));
    }
    return found;
  }

  /** Adds what the entries hold, and returns the records that they were judged by. */
  private List<Head> weigh(Key key, List<Entry> entries, List<Held> held) throws IOException {
    List<Head> before = journal.heads(key);
    boolean hasName = false;
    for (Entry entry : entries) {
      boolean copy = hasName || observer.comparison.isCopy(entry);
      held.add(weigh(key, entry, copy));
      hasName |= !copy;
    }
    boolean busy = entries.stream().anyMatch(observer.comparison::isBeingWritten);
    List<Head> after = journal.heads(key);
    if (busy || !Comparison.sameChanges(before, after)) {
      held.replaceAll(one -> new Held(one.storedPath(), one.copy(), null, "busy"));
    }
    return Comparison.living(after);
  }

  private Held weigh(Key key, Entry entry, boolean copy) throws IOException {
    Comparison comparison = observer.comparison;
    String stored = entry.payload().path();
    try {
      if (comparison.isBeingWritten(entry)) {
        return new Held(stored, copy, null, "busy");
      }
      Version found = comparison.scan(entry);
      Difference difference = comparison.judge(entry, key, found);
      Difference loaded = difference == null ? null : comparison.qualify(difference, entry);
      if (found == null || (loaded != null && loaded.found() == null)) {
        boolean lacksKey = loaded != null && loaded.kind().isDelay();
        return new Held(stored, copy, null, lacksKey ? "unreadable" : "damaged");
      }
      Verdict verdict = difference == null ? Verdict.CURRENT : journal.judge(key, found);
      return new Held(stored, copy, found, verdict.name().toLowerCase(Locale.ROOT));
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
      return new Held(stored, copy, null, "unreadable");
    }
  }
}
