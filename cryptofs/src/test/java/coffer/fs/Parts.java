package coffer.fs;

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
