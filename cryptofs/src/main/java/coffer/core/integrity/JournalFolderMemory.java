package coffer.core.integrity;

import coffer.core.nodes.DeletedFolders;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.journal.Change.Action;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a sealed vault's journal says of deleted folders, whichever device deleted them. */
public final class JournalFolderMemory implements DeletedFolders.Memory {
  private final View view;
  private final JournalObserver observer;
  private final Journal journal;
  private final Consumer<DamageException> report;

  // Ids. Their data may come long after their records.
  private final Set<String> watched = new TreeSet<>();

  public JournalFolderMemory(
      View view, JournalObserver observer, Consumer<DamageException> report) {
    this.view = view;
    this.observer = observer;
    this.journal = observer.journal;
    this.report = report;
  }

  @Override
  public Collection<Directory> stranded() throws IOException {
    observer.policy.poll(false);
    watched.addAll(journal.newlyStranded());
    // On a single device no changes cross: a damaged folder was removed, and is meant to be gone.
    watched.removeIf(id -> journal.isAlone() || !journal.isStranded(id));
    List<Directory> found = new ArrayList<>();
    for (String id : List.copyOf(watched)) {
      Directory directory = view.directories.withId(id);
      if (!(survivor(directory) instanceof Head survivor)) {
        continue;
      }
      if (journal.formerEntryOf(id) != null) {
        found.add(directory);
      } else if (System.currentTimeMillis() - survivor.heard()
          > AlertReporter.PATIENCE.toMillis()) {
        // Until then, the record that makes the folder may merely be late.
        watched.remove(id);
        announceIfLost(directory);
      }
    }
    return found;
  }

  @Override
  public @Nullable Spot formerPlace(Directory directory) {
    return !journal.isAlone()
            && journal.entryOf(directory.id()) == null
            && journal.formerEntryOf(directory.id()) instanceof Key key
        ? new Spot(key.directoryId(), observer.reporter.plainName(key))
        : null;
  }

  @Override
  public boolean wasEmptied(Directory directory) {
    observer.policy.poll(true);
    return !journal.isAlone()
        && journal.formerEntryOf(directory.id()) != null
        && journal.isEmpty(directory.id());
  }

  @Override
  public boolean remembersMoves() {
    return true;
  }

  @Override
  public void recreated(Directory directory) {
    journal.touched(directory.id());
  }

  @Override
  public List<List<Entry>> allMarked() throws IOException {
    List<List<Entry>> found = new ArrayList<>();
    for (Key key : journal.inConflict()) {
      Directory parent = view.directories.withId(key.directoryId());
      List<Head> living = Comparison.living(journal.heads(key));
      if (isOursToName(living)
          && view.entries.find(parent, observer.reporter.plainName(key)) == null) {
        Map<Version, Entry> marked = new HashMap<>();
        for (Entry entry : observer.comparison.entriesIn(parent)) {
          if (key.equals(observer.comparison.keyOf(entry))) {
            marked.put(observer.comparison.scan(entry), entry);
          }
        }
        // One that is not here may be on its way to the plain name, or have just been moved away.
        List<Entry> entries = living.stream().map(head -> marked.get(head.version())).toList();
        if (!entries.contains(null) && entries.stream().anyMatch(view.links::shows)) {
          found.add(entries);
        }
      }
    }
    return found;
  }

  /** One device alone does it, or the client would mark both of their entries again. */
  private boolean isOursToName(List<Head> living) {
    List<String> ids =
        living.stream()
            .map(head -> Objects.requireNonNull(head.version()).directoryId())
            .distinct()
            .toList();
    return ids.size() == 1
        && !ids.getFirst().isEmpty()
        && living.stream().allMatch(head -> head.change().action() == Action.CREATE)
        && living.stream()
            .flatMap(head -> journal.author(head.change().dot()).stream())
            .filter(Member::isActive)
            .map(Member::id)
            .min(Comparator.naturalOrder())
            .filter(journal.memberId()::equals)
            .isPresent();
  }

  /** The record of some entry in it that is stored, and not deleted. */
  private @Nullable Head survivor(Directory directory) throws IOException {
    for (Entry entry : observer.comparison.entriesIn(directory)) {
      if (observer.comparison.keyOf(entry) instanceof Key key) {
        List<Head> living = Comparison.living(journal.heads(key));
        if (!living.isEmpty()) {
          return living.getFirst();
        }
      }
    }
    return null;
  }

  private void announceIfLost(Directory directory) throws IOException {
    if (!view.links.leadsTo(directory)) {
      report.accept(new DamageException(directory.place().path(), Messages.get("folder.orphaned")));
    }
  }
}
