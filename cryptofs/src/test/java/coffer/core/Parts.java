package coffer.core;

import coffer.core.history.Recorder;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.Entry;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Found;
import coffer.journal.Journal;

/** What an {@link Engine} has wired together, for tests that look inside. */
public final class Parts {
  private Parts() {}

  public static FileTree tree(CryptoFileSystem fs) {
    return ((Engine) fs).tree;
  }

  public static Recorder recorder(CryptoFileSystem fs) {
    return ((Engine) fs).recorder;
  }

  public static Entry entry(Found found) {
    return Inode.of(found).entry();
  }

  public static Journal journal(CryptoFileSystem fs) {
    return ((Engine) fs).observer.journal;
  }
}
