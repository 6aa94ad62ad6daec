package coffer.vault;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failure whose message is written for the user: it names the cause and the next step. */
public final class VaultException extends Exception {
  /** What kind of failure, for programs. */
  public enum Reason {
    FAILED,
    USAGE,
    WRONG_SECRET,
    NOT_ENROLLED,
    DAMAGED,
    BUSY,
    /** Nothing has changed yet: it is put to the vault's board, and waits for others. */
    WAITING
  }

  private final Reason reason;

  private final @Nullable String proposal;

  private final boolean historyOff;

  public VaultException(Reason reason, String message) {
    this(reason, message, null);
  }

  VaultException(Reason reason, String message, @Nullable String proposal) {
    this(reason, message, proposal, false);
  }

  private VaultException(
      Reason reason, String message, @Nullable String proposal, boolean historyOff) {
    super(message);
    this.reason = reason;
    this.proposal = proposal;
    this.historyOff = historyOff;
  }

  public VaultException(String message) {
    this(Reason.FAILED, message);
  }

  /** For what only the command says, such as {@code cannot("read " + file, e)}. */
  public static VaultException cannot(String action, IOException cause) {
    return failed("Cannot " + action, cause);
  }

  /** {@code what} is a clause from a bundle, such as "Cannot read notes.txt". */
  public static VaultException failed(String what, IOException cause) {
    String why = describe(cause);
    if (cause instanceof RefusedException) {
      return new VaultException(Messages.get("failure.refused", what, why));
    }
    String advice =
        isFullDisk(cause)
            ? Messages.get("advice.freeSpace")
            : cause instanceof PosixException posix && Errno.isShortOfDescriptors(posix.errno())
                ? Messages.get("advice.closeFiles")
                : cause instanceof PosixException denied && denied.errno() == Errno.EROFS
                    ? Messages.get("advice.readOnly")
                    : Messages.get("advice.checkPath");
    VaultException failure = new VaultException(Messages.get("failure", what, why, advice));
    failure.initCause(cause);
    return failure;
  }

  /** Of a restore that could not be undone, since the history is off. */
  public static VaultException historyOff(String message) {
    return new VaultException(Reason.FAILED, message, null, true);
  }

  public Reason reason() {
    return reason;
  }

  public boolean isHistoryOff() {
    return historyOff;
  }

  /** The id of the proposal that is waiting. */
  public Optional<String> proposal() {
    return Optional.ofNullable(proposal);
  }

  @Override
  public String getMessage() {
    return Objects.requireNonNull(super.getMessage());
  }

  /** The JDK gives no errno, only the C library's text for it. A path may follow that. */
  private static boolean isFullDisk(IOException e) {
    if (e.getCause() instanceof IOException cause && isFullDisk(cause)) {
      return true;
    }
    return e instanceof PosixException posix
        ? posix.errno() == Errno.ENOSPC || posix.errno() == Errno.EDQUOT
        : describe(e).matches("(?s)(No space left on device|Disk quota exceeded).*");
  }

  private static String describe(IOException e) {
    return switch (e) {
      case NoSuchFileException _ -> Messages.get("io.missing");
      case AccessDeniedException _ -> Messages.get("io.denied");
      case FileAlreadyExistsException exists -> Messages.get("io.exists", exists.getFile());
      case NotDirectoryException _ -> Messages.get("io.notFolder");
      case FileSystemException other when other.getReason() != null -> other.getReason();
      default -> Objects.requireNonNullElse(e.getMessage(), Messages.get("io.failed"));
    };
  }
}
