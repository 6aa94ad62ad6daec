package coffer.vault;

import coffer.journal.Notary;
import coffer.posix.Descriptor;
import coffer.sgx.EnclaveException;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.SealedCryptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an unlocked vault up with its roster. It looks when something is about to be written or a
 * key is missing, so it needs no thread and no inotify, and an idle vault costs nothing.
 */
final class LiveRoster implements SealedCryptor.RosterFeed, Notary {
  /** A record that has been in the vault for this long governs every write. */
  static final Duration LAG = Duration.ofMillis(50);

  private final Descriptor vault; // Follows the folder if it is moved.
  private final RosterFolder shared;
  private final DeviceKeys keys;
  private final String memberId;
  private final SealedCryptor cryptor;
  private final boolean readOnly;

  private volatile long due = System.nanoTime();
  // Both written under this monitor.
  private volatile Roster roster;
  private @Nullable List<String> handled;

  LiveRoster(
      Path path,
      DeviceKeys keys,
      String memberId,
      Roster roster,
      SealedCryptor cryptor,
      boolean readOnly)
      throws IOException {
    this.vault = Descriptor.openDirectory(path);
    this.shared = RosterFolder.in(vault.procPath());
    this.keys = keys;
    this.memberId = memberId;
    this.roster = roster;
    this.cryptor = cryptor;
    this.readOnly = readOnly;
  }

  @Override
  public void poll(boolean now) {
    if (now || System.nanoTime() - due >= 0) {
      look(now);
    }
  }

  @Override
  public String memberId() {
    return memberId;
  }

  @Override
  public Roster roster() {
    poll(false);
    return roster;
  }

  @Override
  public byte[] sign(byte[] hash) {
    return cryptor.sign(hash);
  }

  @Override
  public void close() {
    try {
      vault.close();
    } catch (IOException _) {
      // Nothing was written through it.
    }
  }

  private synchronized void look(boolean now) {
    long began = System.nanoTime();
    if (!now && began - due < 0) {
      return;
    }
    try {
      List<String> listing = listing();
      if (!listing.equals(handled)) {
        catchUp();
        handled = listing;
      }
    } catch (IOException | UncheckedIOException | EnclaveException _) {
      // A full disk must not keep anyone from their files. The next look tries again.
    }
    due = began + LAG.toNanos();
  }

  private void catchUp() throws IOException {
    Set<RosterRecord> found = new LinkedHashSet<>(roster.records());
    found.addAll(keys.cache().read()); // A command here may have added what the vault has lost.
    found.addAll(shared.read());
    Optional<RosterRecord> proposal = cryptor.update(found);
    roster = Roster.verify(roster.vaultId(), found);
    try {
      if (!readOnly) {
        shared.add(roster.records()); // Puts back what sync has lost.
        if (proposal.isPresent()) {
          shared.add(List.of(proposal.get()));
          found.add(proposal.get());
          cryptor.update(found);
          roster = Roster.verify(roster.vaultId(), found);
        }
      }
    } finally {
      keys.cache().add(roster.records());
    }
  }

  private List<String> listing() throws IOException {
    List<String> listing = new ArrayList<>(keys.cache().files().fingerprint());
    listing.addAll(shared.files().fingerprint());
    return listing;
  }
}
