package coffer.convert;

import coffer.core.content.Operation;
import coffer.fs.DamageException;
import coffer.fs.Meter;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The tree that is copied, and only ever read. Its failures cost one entry, not the whole run. */
interface Source {
  /** A failure on the source's side. */
  final class Unreadable extends IOException {
    final Outcome.Kind kind;

    Unreadable(Outcome.Kind kind, String problem) {
      super(problem);
      this.kind = kind;
    }
  }

  /** With its attributes as they are now. It is not for the caller to close. */
  Original top() throws IOException;

  default Totals count(Meter meter) throws IOException {
    return Totals.of(read(this::top), meter);
  }

  /** Tells {@code damaged} of names that the listing has to leave out. */
  default List<Original.Child> list(Original directory, Consumer<DamageException> damaged)
      throws Unreadable {
    return read(directory::list);
  }

  /** What is amiss that no walk meets, beyond these notes of one. */
  default List<Outcome.Note> unmet(List<Outcome.Note> met) throws Unreadable {
    return List.of();
  }

  static <T> T read(Operation<T> read) throws Unreadable {
    try {
      return read.run();
    } catch (IOException e) {
      boolean damaged =
          e instanceof DamageException
              || (e instanceof PosixException posix && posix.errno() == Errno.EIO);
      throw new Unreadable(
          damaged ? Outcome.Kind.DAMAGED : Outcome.Kind.UNREADABLE, String.valueOf(e.getMessage()));
    }
  }

  static Unreadable changed() {
    return new Unreadable(Outcome.Kind.UNREADABLE, Messages.get("copy.differs"));
  }
}
