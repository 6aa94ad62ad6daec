package coffer.sync.local;

import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sync.local.StateTable.Amount;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Finds the stored files that have changed here. */
public final class LocalScan {
  private final LocalFolder local;
  private final StateTable table;
  private final boolean sealed;
  private final Runnable tick;

  public LocalScan(LocalFolder local, StateTable table, boolean sealed, Runnable tick) {
    this.sealed = sealed;
    this.local = local;
    this.table = table;
    this.tick = tick;
  }

  /**
   * Scans these data folders, or with null all. Returns those in which it found a change.
   *
   * @param mountSince from when on a mount may have made a change, in milliseconds since 1970
   */
  public Set<String> data(@Nullable Collection<String> folders, LongSupplier mountSince)
      throws IOException {
    Set<String> changed = new TreeSet<>();
    Collection<String> wanted = folders == null ? allFolders() : folders;
    table.index.transaction(
        () -> {
          for (String folder : wanted) {
            tick.run();
            if (refresh(inFolder(folder), mountSince)) {
              changed.add(folder);
            }
          }
        });
    return changed;
  }

  /** Scans all that is not under {@code d/}. */
  public void records() throws IOException {
    table.index.transaction(() -> refresh(outsideData(), () -> 0));
  }

  public void history() throws IOException {
    List<String> paths = new ArrayList<>();
    list(Layout.HISTORY, false, paths);
    table.index.transaction(() -> refresh(with(table.below(Layout.HISTORY), paths), () -> 0));
  }

  /**
   * What is unsent, with what a scan of the records and of these folders would add. It changes
   * nothing, reads no file, and stops looking at the deadline.
   */
  public Amount unsent(@Nullable Collection<String> folders, long deadlineNanos)
      throws IOException {
    Amount amount = table.unsent();
    for (String folder : folders == null ? allFolders() : folders) {
      if (System.nanoTime() - deadlineNanos < 0) {
        amount = addUnseen(amount, inFolder(folder), true);
      }
    }
    return addUnseen(amount, outsideData(), amount.files() == 0);
  }

  private Amount addUnseen(Amount known, Collection<FileState> files, boolean counts)
      throws IOException {
    Amount amount = known;
    for (FileState file : files) {
      Stat stat = local.stat(file.path);
      if (LocalFolder.stampOf(stat) != file.localStamp) {
        boolean another = counts && !file.isUnsent() && file.kind != Layout.Kind.COMPANION;
        long bytes = (stat == null ? 0 : stat.size()) - (file.isUnsent() ? file.localSize : 0);
        amount = amount.plus(another ? 1 : 0, bytes);
      }
    }
    return amount;
  }

  private Set<String> allFolders() throws IOException {
    Set<String> all = new TreeSet<>(table.folders());
    all.addAll(local.dataFolders());
    return all;
  }

  private boolean refresh(Collection<FileState> files, LongSupplier mountSince) throws IOException {
    boolean any = false;
    for (FileState file : files) {
      long before = file.local;
      if (local.refresh(file)) {
        if (!sealed && file.local != before && before == file.base && before != FileState.NONE) {
          file.set(FileState.Flag.OUTSIDE, local.changedAt(file.path) < mountSince.getAsLong());
        }
        table.put(file);
        any |= file.local != before || before == FileState.UNKNOWN;
      }
    }
    return any;
  }

  private Collection<FileState> inFolder(String folder) throws IOException {
    List<String> paths = new ArrayList<>();
    list(folder, true, paths);
    return with(table.below(folder), paths);
  }

  private Collection<FileState> outsideData() throws IOException {
    List<String> paths = new ArrayList<>();
    for (Place.Child child : local.children("")) {
      if (!child.isFolder()) {
        paths.add(child.name());
      } else if (child.name().equals(Layout.HISTORY)
          || Layout.RECORD_FOLDERS.stream().anyMatch(child.name()::startsWith)) {
        list(child.name(), false, paths);
      }
    }
    return with(table.outsideData(), paths);
  }

  private void list(String folder, boolean deeper, List<String> into) throws IOException {
    for (Place.Child child : local.children(folder)) {
      String path = folder + '/' + child.name();
      if (!child.isFolder()) {
        into.add(path);
      } else if (deeper && Layout.isEntry(path)) {
        list(path, false, into);
      }
    }
  }

  private Collection<FileState> with(List<FileState> known, List<String> paths) {
    Map<String, FileState> all = new LinkedHashMap<>();
    known.forEach(file -> all.put(file.path, file));
    for (String path : paths) {
      if (!all.containsKey(path) && Layout.isCarried(path, sealed)) {
        all.put(path, new FileState(path));
      }
    }
    return all.values();
  }
}
