package coffer.convert;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.fs.DamageException;
import coffer.fs.ExtendedAttributes;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Copies all that is no folder, in one pass, and decides what becomes of anything in its way. */
final class FileCopy {
  /** What holds a file's name in the vault already. */
  private enum Match {
    SAME,
    NOTHING_TO_LOSE,
    SOMEONE_ELSES
  }

  /** Where a file with several names was first met, and where its copy is. */
  private record First(String path, String copyPath) {}

  private final Target target;
  private final CopyLog copyLog;
  private final AttributeCopy attributes;
  private final Consumer<Note> notes;
  private final LongConsumer progress;
  private final Map<Original.Id, First> firsts = new HashMap<>();

  FileCopy(Target target, AttributeCopy attributes, Consumer<Note> notes, LongConsumer progress) {
    this.target = target;
    this.copyLog = target.copyLog;
    this.attributes = attributes;
    this.notes = notes;
    this.progress = progress;
  }

  /** Returns whether anything had to be written. */
  boolean copy(Original original, @Nullable OpenEntry existing, Destination to) throws IOException {
    Match match = existing == null ? Match.NOTHING_TO_LOSE : compare(original, existing);
    First first = original.hasOtherNames() ? firsts.get(original.id()) : null;
    if (existing != null
        && match == Match.SAME
        && !target.mayDescribe(existing)
        && !AttributeCopy.agree(original, existing)) {
      notes.accept(new Note(Kind.ALREADY_THERE, to.path(), ""));
      return false;
    }
    if (first != null) {
      try (OpenEntry copy = find(first.copyPath)) {
        if (copy != null && existing != null && copy.id().equals(existing.id())) {
          if (match == Match.SAME) {
            return false;
          }
        } else if (copy != null
            && compare(original, copy) == Match.SAME
            && !(existing != null && match == Match.SAME && hasOwnAttributes(existing, copy))
            && target.draft.linkTo(copy)) {
          target.draft.moveLinkTo(to.folder(), to.name(), makeWay(existing, match, to));
          copyLog.verified(original.stat(), copy.node().attributes());
          return true;
        }
      }
      notes.accept(new Note(Kind.LINK_LOST, to.path(), first.path));
    }
    if (existing != null && match == Match.SAME) {
      Stat described = attributes.update(original, existing, to.path());
      copyLog.claim(described);
      copyLog.verified(original.stat(), described);
    } else {
      write(original, existing, match, to);
    }
    if (original.hasOtherNames()) {
      firsts.put(original.id(), new First(to.path(), to.copyPath()));
    }
    return match != Match.SAME;
  }

  private void write(Original original, @Nullable OpenEntry existing, Match match, Destination to)
      throws IOException {
    try (OpenEntry draft = target.draft.write(original, progress)) {
      Stat described = attributes.replace(original, draft, to.path());
      copyLog.claim(described);
      copyLog.wrote(described);
      target.draft.moveTo(to.folder(), to.name(), makeWay(existing, match, to));
      copyLog.verified(original.stat(), draft.node().attributes());
    }
  }

  /** Returns whether something is left to be replaced. In a mount, it may just have changed. */
  private boolean makeWay(@Nullable OpenEntry existing, Match match, Destination to)
      throws IOException {
    if (existing == null) {
      return false;
    }
    if (match != Match.SOMEONE_ELSES
        && (target.isNew || existing.node().attributes().isSameVersion(existing.stat()))) {
      return true;
    }
    notes.accept(to.setAside());
    return false;
  }

  private Match compare(Original original, OpenEntry existing) throws IOException {
    Stat there = existing.stat();
    if (there.isDirectory()) {
      return Match.SOMEONE_ELSES;
    }
    if (original.type() == existing.type() && copyLog.isVerified(original.stat(), there)) {
      return Match.SAME;
    }
    // The folder that an earlier import read may be gone, and another mounted at its path.
    boolean ours = target.isNew ? copyLog.isOurs(there) : copyLog.isWrittenNow(there);
    Match otherwise = ours ? Match.NOTHING_TO_LOSE : Match.SOMEONE_ELSES;
    try {
      if (target.draft.isSame(original, existing, progress)) {
        return Match.SAME;
      }
      return target.isNew && !ours && isStartOf(original, existing)
          ? Match.NOTHING_TO_LOSE
          : otherwise;
    } catch (DamageException _) {
      return target.isNew ? Match.NOTHING_TO_LOSE : otherwise; // As a power cut leaves it.
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
      return otherwise;
    }
  }

  /** Whether a link to the other in its place would lose any. */
  private static boolean hasOwnAttributes(OpenEntry existing, OpenEntry other) throws IOException {
    ExtendedAttributes own = existing.node().extendedAttributes();
    return !own.isEmpty() && !own.equals(other.node().extendedAttributes());
  }

  private boolean isStartOf(Original original, OpenEntry existing) throws IOException {
    long size = existing.stat().size();
    return original.stat().isRegular()
        && existing.stat().isRegular()
        && size < original.stat().size()
        && target.draft.commonLength(original, existing, progress) == size;
  }

  /** By its path, since holding on to every file with several names would take much memory. */
  private @Nullable OpenEntry find(String copyPath) throws IOException {
    OpenEntry at = null;
    for (String name : Splitter.on('/').omitEmptyStrings().split(copyPath)) {
      try (OpenEntry above = at) {
        OpenEntry folder = above == null ? target.top : above;
        at = folder.stat().isDirectory() ? folder.child(name) : null;
      }
      if (at == null) {
        break;
      }
    }
    return at;
  }
}
