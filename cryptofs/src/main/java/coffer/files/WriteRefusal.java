package coffer.files;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.vault.VaultException.Reason;
import com.google.common.collect.ImmutableSet;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The alert behind "Read-only file system", which is all that a program can be told. */
public record WriteRefusal(Alert alert) {
  private static final ImmutableSet<Alert.Kind> STOP_WRITING =
      ImmutableSet.of(
          Alert.Kind.REVOKED,
          Alert.Kind.NO_RECOVERY_KEY,
          Alert.Kind.UNREADABLE_ROSTER,
          Alert.Kind.FOLDER_GONE,
          Alert.Kind.AWAITING_REVOCATION,
          Alert.Kind.NO_WITNESS,
          Alert.Kind.OTHER_WITNESS,
          Alert.Kind.WITNESS_WENT_BACK,
          Alert.Kind.CLONED,
          Alert.Kind.FORKED);

  /** Empty for any other failure, or if no alert explains it. */
  public static Optional<WriteRefusal> behind(@Nullable Throwable failure, CryptoFileSystem fs) {
    if (!(failure instanceof PosixException posix) || posix.errno() != Errno.EROFS) {
      return Optional.empty();
    }
    try {
      return fs.alerts().stream()
          .filter(one -> STOP_WRITING.contains(one.kind()))
          .findFirst()
          .map(WriteRefusal::new);
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  public Reason reason() {
    return alert.kind() == Alert.Kind.REVOKED ? Reason.NOT_ENROLLED : Reason.FAILED;
  }
}
