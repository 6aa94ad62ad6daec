package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The new vault while it is being filled, with the two files at its top that say so. */
final class Target {
  private static final int OWNER_ALL = 0700;

  final CryptoFileSystem fs;
  final Ledger ledger;
  final Draft draft;

  private final Path folder;
  private final String sign;
  private final String draftName;

  Target(CryptoFileSystem fs, Path folder, String token, Ledger ledger) throws IOException {
    this.fs = fs;
    this.folder = folder;
    this.ledger = ledger;
    sign = "UNFINISHED CONVERSION " + token;
    draftName = ".converting-" + token;
    draft = new Draft(fs, draftName);
  }

  boolean isScaffolding(String name) {
    return name.equals(sign) || name.equals(draftName);
  }

  /** So that whoever opens half a vault, on any device and in any app, can tell. */
  void putUpSign() throws IOException {
    Item top = Item.root(fs);
    if ((top.stat().mode() & OWNER_ALL) != OWNER_ALL) {
      top.node().setMode(top.stat().mode() | OWNER_ALL);
    }
    try (Item there = top.child(sign)) {
      if (there == null) {
        Owner owner = new Owner(top.stat().uid(), top.stat().gid());
        fs.namespace().createFile(top.node(), sign, 0644, owner).handle().close();
      }
    }
  }

  void takeDownSign() throws IOException {
    draft.discard();
    ledger.commit();
    fs.namespace().unlink(fs.root(), sign);
  }

  /** A folder whose id a power cut left empty leads nowhere, and counts as not made. */
  @Nullable Item find(Item directory, String name) throws IOException {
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
