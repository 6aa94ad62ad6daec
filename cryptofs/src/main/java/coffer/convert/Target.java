package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The new vault while it is being filled, with the two files at its top that say so. */
final class Target {
  final CryptoFileSystem fs;
  final CopyLog copyLog;
  final Draft draft;

  private final Path folder;
  private final String marker;
  private final String draftName;

  Target(CryptoFileSystem fs, Path folder, String token, CopyLog copyLog) throws IOException {
    this.fs = fs;
    this.folder = folder;
    this.copyLog = copyLog;
    marker = "UNFINISHED CONVERSION " + token;
    draftName = ".converting-" + token;
    draft = new Draft(fs, draftName);
  }

  boolean isOwnFile(String name) {
    return name.equals(marker) || name.equals(draftName);
  }

  /** So that whoever opens half a vault, on any device and in any app, can tell. */
  void markUnfinished() throws IOException {
    OpenEntry top = OpenEntry.root(fs);
    top.makeWritable();
    try (OpenEntry there = top.child(marker)) {
      if (there == null) {
        fs.namespace().createFile(top.node(), marker, 0644, top.stat().owner()).handle().close();
      }
    }
  }

  void markFinished() throws IOException {
    draft.discard();
    copyLog.commit();
    fs.namespace().unlink(fs.root(), marker);
  }

  /** A folder whose id a power cut left empty leads nowhere, and counts as not made. */
  @Nullable OpenEntry find(OpenEntry directory, String name) throws IOException {
    try {
      return directory.child(name);
    } catch (DamageException e) {
      try (Descriptor top = Descriptor.openDirectory(folder)) {
        Place id = top.place().resolve(e.storedPath());
        if (!(id.statIfExists() instanceof Stat stat && stat.isRegular() && stat.size() == 0)) {
          throw e;
        }
        id.unlink();
      }
      return null;
    }
  }
}
