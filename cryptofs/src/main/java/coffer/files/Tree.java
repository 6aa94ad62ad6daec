package coffer.files;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.SharedHistory.Moment;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.ByteArrayOutputStream;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A vault's files at one moment. */
public record Tree(Session session, Moment moment) {
  /** Meets each folder before what it holds. */
  public interface Visitor {
    /** {@code relative} is from the folder that is walked. */
    void visit(String relative, Entry entry) throws VaultException;

    /** After all that a folder holds. */
    default void leave(String relative, Entry folder) throws VaultException {}
  }

  static final String NOT_THERE =
      "the vault has no such file or folder. Give a path from its top; `coffer ls` shows them.";

  public Entry require(String path, boolean follow) throws VaultException {
    if (session.find(moment, path, follow) instanceof Entry entry) {
      return entry;
    }
    throw new VaultException("Cannot read " + path + ": " + NOT_THERE);
  }

  /** A whole file, of at most so many KiB. */
  public byte[] read(String path, int mostKibibytes) throws VaultException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    Session.Sink sink = Streams.to(Channels.newChannel(all), "memory");
    session.read(
        moment,
        path,
        part -> {
          if ((long) all.size() + part.remaining() > (long) mostKibibytes << 10) {
            throw new VaultException(
                path
                    + " is larger than "
                    + mostKibibytes
                    + " KiB, which is the most for this use. Check that it is the right file.");
          }
          sink.take(part);
        });
    return all.toByteArray();
  }

  /** Goes on past damage, tells {@code problems} of each, and fails at the end if there was any. */
  public void walk(Entry folder, boolean deep, Visitor visitor, Consumer<String> problems)
      throws VaultException {
    List<String> damaged = new ArrayList<>();
    Consumer<String> damage =
        problem -> {
          damaged.add(problem);
          problems.accept(problem);
        };
    walk(folder, "", deep ? CryptoFileSystem.MAX_DEPTH : -1, visitor, damage);
    String top = Entry.join(folder.path(), "");
    for (Alert alert :
        alerts(path -> path.startsWith(top) && (deep || path.indexOf('/', top.length()) < 0))) {
      List<String> told =
          damaged.stream().filter(one -> one.startsWith(alert.path() + ": ")).toList();
      if (spoils(alert)) {
        if (told.isEmpty()) {
          damage.accept(describe(alert));
        }
      } else if (told.stream().noneMatch(one -> one.contains(alert.problem()))) {
        problems.accept("Warning: " + describe(alert));
      }
    }
    if (!damaged.isEmpty()) {
      throw new VaultException(
          Reason.DAMAGED, "Not all of " + folder.path() + " is as it should be: see above.");
    }
  }

  /** The alerts that stand for files which are served all the same, and for the whole vault. */
  public List<Alert> alerts(Predicate<String> paths) throws VaultException {
    return moment.equals(Moment.NOW)
        ? session.alerts().stream()
            .filter(alert -> alert.path().equals("/") || paths.test(alert.path()))
            .toList()
        : List.of();
  }

  public static String describe(Alert alert) {
    return alert.path() + ": " + alert.problem() + ". " + alert.advice();
  }

  /** Whether what has been walked is other than what was saved. */
  private boolean spoils(Alert alert) throws VaultException {
    return switch (alert.kind()) {
      case STALE, REPLACED, UNEXPECTED, DAMAGED, MISSING, ROLLED_BACK -> true;
      case PENDING -> isAbsent(alert.path());
      default -> false;
    };
  }

  private boolean isAbsent(String path) throws VaultException {
    try {
      return session.find(moment, path, false) == null;
    } catch (VaultException e) {
      if (e.reason() != Reason.DAMAGED) {
        throw e;
      }
      return true;
    }
  }

  /** It enters so many more levels of folders; none if that is negative. */
  private void walk(
      Entry folder, String relative, int levels, Visitor visitor, Consumer<String> damage)
      throws VaultException {
    if (levels == 0) {
      throw new VaultException("The folders lie more than 1,000 deep. Give a path further down.");
    }
    Session.Listing listing = session.list(moment, folder.path());
    listing.damage().forEach(damage);
    for (Entry entry : listing.entries()) {
      String below = Entry.join(relative, entry.name());
      try {
        // No mount makes such a name, and it would lead elsewhere.
        if (!entry.path().equals(Entry.join(folder.path(), entry.name()))
            || entry.name().matches("(?s)\\.{0,2}|.*\\x00.*")) {
          throw new VaultException(Reason.DAMAGED, entry.path() + ": no file can have that name.");
        }
        visitor.visit(below, entry);
        if (entry.isFolder() && levels > 0) {
          walk(entry, below, levels - 1, visitor, damage);
          visitor.leave(below, entry);
        }
      } catch (VaultException e) {
        if (e.reason() != Reason.DAMAGED) {
          throw e;
        }
        damage.accept(e.getMessage());
      }
    }
  }
}
