package coffer.fs;

import java.io.IOException;

/** Work on the vault that yields a result. */
interface Operation<T> {
  T run() throws IOException;
}
