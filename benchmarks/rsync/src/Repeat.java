import coffer.fs.CryptoFileSystem;
import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Owner;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;

/**
 * {@code PASSWORD unlock|edit FROM TO}: does one thing to {@code vault} for each number. It is run
 * from source, against the build that is measured.
 */
void main(String[] arguments) throws Exception {
  int from = Integer.parseInt(arguments[2]);
  int to = Integer.parseInt(arguments[3]);
  if (arguments[1].equals("edit")) {
    try (CryptoFileSystem fs = unlock(arguments[0])) {
      for (int i = from; i < to; i++) {
        edit(fs, i);
      }
    }
    return;
  }
  Owner owner = new Owner(Owner.KEEP, Owner.KEEP);
  for (int i = from; i < to; i++) {
    try (CryptoFileSystem fs = unlock(arguments[0]);
        FileHandle file =
            fs.namespace().createFile(fs.root(), "unlock-" + i, 0644, owner).handle()) {
      file.write(0, ByteBuffer.allocate(1));
    }
  }
}

/** Has it recorded alone, as an edit is that three quiet seconds follow. */
void edit(CryptoFileSystem fs, int number) throws IOException {
  Node tree = fs.namespace().lookup(fs.root(), "tree").node();
  try (FileHandle file = fs.namespace().lookup(tree, "note-1.txt").node().open(true, false)) {
    file.write(0, ByteBuffer.wrap(new byte[] {(byte) number}));
  }
  fs.flush();
}

CryptoFileSystem unlock(String text) throws Exception {
  try (Password password = new Password(text)) {
    return Vault.at(Path.of("vault"), DeviceHome.fromEnvironment())
        .unlock(password, false, Throwable::printStackTrace);
  }
}
