package coffer.sgx;

/** What a stored file holds. A sealed header binds it, so one kind cannot pass for another. */
public enum FileKind {
  CONTENTS(1),
  DIRECTORY_ID(2),
  LINK_TARGET(3),
  JOURNAL(4);

  final byte code;

  FileKind(int code) {
    this.code = (byte) code;
  }
}
