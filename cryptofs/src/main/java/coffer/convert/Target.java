package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The folder of a vault that is being filled, with the two files at its top that say so. */
final class Target {
  final CryptoFileSystem fs;
  final OpenEntry top;
  final Path folder;
  final CopyLog copyLog;
  final Draft draft;

  /** Whether the vault was made for this copy. In any other, what is there may be the only one. */
  final boolean isNew;

  private final String marker;

  private Target(
      OpenEntry top, Path folder, CopyLog copyLog, boolean isNew, String marker, String draftName) {
    this.fs = top.fs();
    this.top = top;
    this.folder = folder;
    this.copyLog = copyLog;
    this.isNew = isNew;
    this.marker = marker;
    draft = new Draft(top, draftName);
  }

  static Target ofConversion(CryptoFileSystem fs, Path folder, String token, CopyLog copyLog)
      throws IOException {
    String marker = "UNFINISHED CONVERSION " + token;
    return new Target(OpenEntry.root(fs), folder, copyLog, true, marker, ".converting-" + token);
  }

  static Target ofImport(OpenEntry top, Path folder, String token, CopyLog copyLog) {
    String marker = "UNFINISHED IMPORT " + token;
    return new Target(top, folder, copyLog, false, marker, ".importing-" + token);
  }

  boolean isOwnFile(String name) {
    return name.equals(marker) || draft.isCalled(name);
  }

  /** Whether an entry that is there is to get its original's mode, time and attributes. */
  boolean mayDescribe(OpenEntry entry) {
    return isNew || copyLog.isOurs(entry.stat());
  }

  /** Readies a folder to be filled. One that is empty counts as made for that. */
  void enter(OpenEntry directory) throws IOException {
    directory.makeWritable();
    if (!mayDescribe(directory)
        && directory.list().stream().allMatch(child -> isOwnFile(child.name()))) {
      copyLog.claim(directory.stat());
    }
  }

  /** So that whoever opens half a copy, on any device and in any app, can tell. */
  void markUnfinished() throws IOException {
    enter(top);
    try (OpenEntry there = top.child(marker)) {
      if (there == null) {
        var made = fs.namespace().createFile(top.node(), marker, 0644, top.stat().owner());
        try (var _ = new OpenEntry(fs, made.found())) {
          made.handle().close();
        }
      }
    }
  }

  void markFinished() throws IOException {
    draft.discard();
    copyLog.commit();
    try (OpenEntry there = top.child(marker)) {
      if (there != null) { // In a mounted vault, anyone may have deleted it.
        fs.namespace().unlink(top.node(), marker);
      }
    }
  }

  /** A folder whose id a power cut left empty leads nowhere, and counts as not made. */
  @Nullable OpenEntry find(OpenEntry directory, String name) throws IOException {
    try {
      return directory.child(name);
    } catch (DamageException e) {
      if (!isNew) {
        throw e; // Sync may be bringing it.
      }
      try (Descriptor stored = Descriptor.openDirectory(folder)) {
        Place id = stored.place().resolve(e.storedPath());
        if (!(id.statIfExists() instanceof Stat stat && stat.isRegular() && stat.size() == 0)) {
          throw e;
        }
        id.unlink();
      }
      return null;
    }
  }
}
