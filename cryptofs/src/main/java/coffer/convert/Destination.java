package coffer.convert;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import java.io.IOException;

/**
 * Where one entry's copy goes.
 *
 * @param names those of all that goes into its folder
 * @param path the original's, from the top of the source
 * @param copyPath the copy's, from the top of the target
 */
record Destination(OpenEntry folder, NewNames names, String name, String path, String copyPath) {
  /** Gives what has the name another. */
  Note setAside() throws IOException {
    while (true) {
      String other = names.another(name);
      try (OpenEntry taken = folder.child(other)) {
        if (taken == null) {
          folder.fs().namespace().rename(folder.node(), name, folder.node(), other, false);
          return new Note(Kind.KEPT_BOTH, path, other);
        }
      }
    }
  }
}
