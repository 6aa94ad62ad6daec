package coffer.fs;

import coffer.posix.Owner;
import coffer.sgx.NameBytes;
import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.text.Normalizer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations on names, with POSIX's rules. */
public abstract class Namespace {
  /** A new file, already open. */
  public record Created(Found found, FileHandle handle) {}

  /** Whether another spelling of this name finds the same entry. */
  public static boolean hasOtherSpellings(String name) {
    return !CharMatcher.ascii().matchesAllOf(name)
        && NameBytes.isText(name)
        && !(Normalizer.isNormalized(name, Normalizer.Form.NFC)
            && Normalizer.isNormalized(name, Normalizer.Form.NFD));
  }

  protected Namespace() {}

  /** Whether a name has to be UTF-8, and any other gets EILSEQ. */
  public abstract boolean takesOnlyText();

  public abstract @Nullable Found lookup(Node parent, String name) throws IOException;

  /**
   * Finds a directory that {@link #lookup} fails on, because its id or its folder is damaged. The
   * kernel removes only what it could look up. Null for any other name.
   */
  public abstract @Nullable Found lookupDamaged(Node parent, String name) throws IOException;

  /** Looks up a name that {@link #list} gave; it may be gone by now. */
  public abstract @Nullable Found lookup(Node parent, Name name) throws IOException;

  public abstract List<Name> list(Node directory) throws IOException;

  public abstract Created createFile(Node parent, String name, int mode, Owner owner)
      throws IOException;

  public abstract Found createDirectory(Node parent, String name, int mode, Owner owner)
      throws IOException;

  public abstract Found createLink(Node parent, String name, byte[] target, Owner owner)
      throws IOException;

  /** A file in that directory's file system that has no name until {@link #link} gives it one. */
  public abstract Created createNameless(Node parent, int mode, Owner owner) throws IOException;

  /**
   * A FIFO or a socket, by the type in its mode. It is on this device alone, and in no stored file.
   */
  public abstract Found createSpecial(Node parent, String name, int mode, Owner owner)
      throws IOException;

  /**
   * Gives a node one more name. Other devices get a copy. Fails with EPERM for a directory, and if
   * the store has no hard links.
   */
  public abstract Found link(Node node, Node parent, String name) throws IOException;

  /** Swaps what two names lead to. Fails with EINVAL if the store cannot. */
  public abstract void exchange(Node parent, String name, Node otherParent, String otherName)
      throws IOException;

  public abstract void unlink(Node parent, String name) throws IOException;

  public abstract void removeDirectory(Node parent, String name) throws IOException;

  /** Renames atomically. Without {@code replace}, fails with EEXIST if the new name is taken. */
  public abstract void rename(
      Node parent, String name, Node newParent, String newName, boolean replace) throws IOException;
}
