package coffer.fs;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The folder in which this device keeps what it knows of one copy of a vault. It never syncs. */
public abstract class LocalState implements Closeable {
  /** For a vault that is only read. The folder need not exist, and nothing is written there. */
  public static LocalState toRead(Path path) {
    return Provider.installed().toRead(path);
  }

  /** Null while another process, or another unlocking in this one, writes the same copy. */
  public static @Nullable LocalState toWrite(Path path) throws IOException {
    return Provider.installed().toWrite(path);
  }

  protected LocalState() {}

  /** Whether a mount is writing now, or one that was has ended without a lock. */
  public abstract boolean isUnsettled() throws IOException;

  /**
   * The differences from the journal that stood when it was last looked at, without plain paths.
   */
  public abstract List<Alert> alerts();

  /** As it was last seen. {@code on} is how the vault was made. */
  public abstract SharedHistory.State sharedHistory(Path vault, boolean on) throws IOException;

  @Override
  public abstract void close() throws IOException;
}
