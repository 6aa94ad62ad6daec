package coffer.core.content;

import java.io.IOException;

/** Work on the vault that yields a result. */
public interface Operation<T> {
  T run() throws IOException;
}
