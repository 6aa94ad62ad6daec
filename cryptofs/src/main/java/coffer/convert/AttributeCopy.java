package coffer.convert;

import coffer.convert.Outcome.Kind;
import coffer.convert.Outcome.Note;
import coffer.core.content.Step;
import coffer.core.store.Permissions;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Gives copies their originals' owners, modes, times and extended attributes. */
final class AttributeCopy {
  private final Consumer<Note> notes;
  private boolean lostAny;

  AttributeCopy(Consumer<Note> notes) {
    this.notes = notes;
  }

  /** For a draft, which may have been another file's. */
  Stat replace(Original original, OpenEntry draft, String path) throws IOException {
    return apply(original, draft, ExtendedAttributes.NONE, path);
  }

  /** Leaves the extended attributes that only the copy has. */
  Stat update(Original original, OpenEntry copy, String path) throws IOException {
    return apply(original, copy, copy.node().extendedAttributes(), path);
  }

  /** Whether it has them already. A folder's time is that of the last change in it. */
  static boolean agree(Original original, OpenEntry copy) throws IOException {
    Stat wanted = original.stat();
    ExtendedAttributes has = copy.node().extendedAttributes();
    if (wanted.permissions() != copy.stat().permissions()
        || !(wanted.isDirectory() || wanted.modified().equals(copy.stat().modified()))) {
      return false;
    }
    try {
      return extendedOf(original).entrySet().stream()
          .allMatch(one -> Arrays.equals(one.getValue(), has.get(one.getKey())));
    } catch (IOException _) {
      return false;
    }
  }

  /** Changes only what differs, so that a resumed run gives a sync client nothing to upload. */
  private Stat apply(Original original, OpenEntry copy, ExtendedAttributes kept, String path)
      throws IOException {
    Node node = copy.node();
    ExtendedAttributes extended = carry(original, kept, copy.fs().keepsAttributes(), path);
    if (!extended.equals(node.extendedAttributes())) {
      node.setExtendedAttributes(extended);
    }
    Stat wanted = original.stat();
    Stat now = node.attributes();
    if (!wanted.owner().equals(now.owner())) {
      wherePossible(() -> node.setOwner(wanted.owner()));
      now = node.attributes(); // That clears the set-id bits.
    }
    int mode = modeFor(wanted, now);
    if (mode != now.permissions()) {
      wherePossible(() -> node.setMode(mode));
    }
    if (!wanted.modified().equals(now.modified())) {
      wherePossible(() -> node.setTimes(wanted.accessed(), wanted.modified()));
    }
    now = node.attributes();
    if (!lostAny && (mode != now.permissions() || !wanted.modified().equals(now.modified()))) {
      lostAny = true;
      notes.accept(new Note(Kind.ATTRIBUTES_LOST, path, ""));
    }
    return now;
  }

  /** Adds those that the vault can keep, and notes the others. */
  private ExtendedAttributes carry(
      Original original, ExtendedAttributes kept, boolean keepsAny, String path) {
    Map<String, byte[]> wanted;
    try {
      wanted = extendedOf(original);
    } catch (IOException e) {
      notes.accept(
          new Note(
              Kind.EXTENDED_LOST, path, Messages.get("attributes.unreadable", e.getMessage())));
      return kept;
    }
    ExtendedAttributes all = kept;
    Map<String, List<String>> lost = new LinkedHashMap<>();
    for (Map.Entry<String, byte[]> one : wanted.entrySet()) {
      String why = Messages.get("attributes.notKept");
      try {
        if (keepsAny) {
          all = all.with(one.getKey(), one.getValue());
          continue;
        }
      } catch (PosixException e) {
        why =
            e.errno() == Errno.ENOSPC
                ? Messages.get("attributes.tooLarge", ExtendedAttributes.MAX_BYTES >> 10)
                : Messages.get("attributes.notUser");
      }
      lost.computeIfAbsent(why, _ -> new ArrayList<>()).add(one.getKey());
    }
    lost.forEach(
        (why, names) ->
            notes.accept(
                new Note(Kind.EXTENDED_LOST, path, String.join(", ", names) + " (" + why + ")")));
    return all;
  }

  private static Map<String, byte[]> extendedOf(Original original) throws IOException {
    return original.stat().isRegular() || original.stat().isDirectory()
        ? original.extendedAttributes()
        : Map.of();
  }

  /** Someone else's program must not come to run with the rights of whoever copied it. */
  private static int modeFor(Stat wanted, Stat copy) {
    int dropped =
        (wanted.uid() == copy.uid() ? 0 : Stat.SET_USER_ID)
            | (wanted.gid() == copy.gid() ? 0 : Stat.SET_GROUP_ID);
    return wanted.permissions() & ~(wanted.isRegular() ? dropped : 0);
  }

  /** Only root gives files away, and FAT or a network share has no modes. */
  private static void wherePossible(Step change) throws IOException {
    Permissions.ifSupported(change, Errno.EINVAL);
  }
}
