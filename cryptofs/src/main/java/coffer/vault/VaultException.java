package coffer.vault;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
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

  public VaultException(Reason reason, String message) {
    this(reason, message, null);
  }

  VaultException(Reason reason, String message, @Nullable String proposal) {
    super(message);
    this.reason = reason;
    this.proposal = proposal;
  }

  public VaultException(String message) {
    this(Reason.FAILED, message);
  }

  /** For example {@code cannot("read " + file, e)}. */
  public static VaultException cannot(String action, IOException cause) {
    String why = describe(cause);
    if (cause instanceof RefusedException) {
      return new VaultException("Cannot " + action + ": " + why + ".");
    }
    String advice =
        isFullDisk(cause)
            ? "Free some space and try again."
            : cause instanceof PosixException posix && Errno.isShortOfDescriptors(posix.errno())
                ? "Close some and try again."
                : cause instanceof PosixException denied && denied.errno() == Errno.EROFS
                    ? "If that is in a vault, `coffer status` says why."
                    : "Check the path and its permissions, and try again.";
    VaultException failure = new VaultException("Cannot " + action + ": " + why + ". " + advice);
    failure.initCause(cause);
    return failure;
  }

  public Reason reason() {
    return reason;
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
    return e instanceof PosixException posix
        ? posix.errno() == Errno.ENOSPC || posix.errno() == Errno.EDQUOT
        : describe(e).matches("(?s)(No space left on device|Disk quota exceeded).*");
  }

  private static String describe(IOException e) {
    return switch (e) {
      case NoSuchFileException _ -> "No such file or directory";
      case AccessDeniedException _ -> "Permission denied";
      case FileAlreadyExistsException exists -> exists.getFile() + " already exists";
      case NotDirectoryException _ -> "Not a directory";
      case FileSystemException other when other.getReason() != null -> other.getReason();
      default -> Objects.requireNonNullElse(e.getMessage(), "Input/output error");
    };
  }
}
