package coffer.vault;

import coffer.core.store.Membership;
import coffer.core.store.WitnessLink;
import coffer.heads.WitnessMonitor;
import coffer.journal.Notary;
import coffer.posix.Descriptor;
import coffer.posix.RefusedException;
import coffer.sgx.EnclaveException;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.SealedCryptor;
import coffer.sgx.internal.Messages;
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
final class LiveRoster implements SealedCryptor.RosterFeed, Notary, WitnessLink.Keeper {
  /** A record that has been in the vault for this long governs every write. */
  static final Duration LAG = Duration.ofMillis(50);

  private final Descriptor vault; // Follows the folder if it is moved.
  private final RosterFolder shared;
  private final DeviceKeys keys;
  private final String memberId;
  private final SealedCryptor cryptor;
  private final boolean readOnly;
  private final @Nullable WitnessMonitor monitor;

  private volatile long due = System.nanoTime();
  // All three are written under this monitor.
  private volatile Roster roster;
  private volatile @Nullable IOException failure;

  // Guarded by this.
  private @Nullable List<String> handled;
  private @Nullable RosterRecord proposal;
  private Optional<IOException> obstacle = Optional.empty();

  LiveRoster(
      Path path,
      DeviceKeys keys,
      String memberId,
      Roster roster,
      SealedCryptor cryptor,
      boolean readOnly,
      @Nullable WitnessMonitor monitor)
      throws IOException {
    this.vault = Descriptor.openDirectory(path);
    this.shared = RosterFolder.in(vault.procPath());
    this.keys = keys;
    this.memberId = memberId;
    this.roster = roster;
    this.cryptor = cryptor;
    this.readOnly = readOnly;
    this.monitor = monitor;
  }

  @Override
  public void poll(boolean now) {
    if (now || System.nanoTime() - due >= 0) {
      look(now);
    }
  }

  @Override
  public boolean isKnown() {
    return failure == null && (monitor == null || monitor.allowsWriting());
  }

  @Override
  public WitnessLink witnessLink() {
    return monitor != null ? monitor : WitnessLink.NONE;
  }

  @Override
  public Optional<IOException> rosterFailure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public void follow(Descriptor folder) throws IOException {
    vault.become(folder);
    due = System.nanoTime();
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
  public Roster latestRoster() {
    poll(true);
    return roster;
  }

  @Override
  public byte[] sign(byte[] hash) {
    return cryptor.sign(hash);
  }

  @Override
  public byte[] signStatement(byte[] statement) {
    return cryptor.signStatement(statement);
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
        handled = null;
        catchUp();
        handled = store() ? listing : null;
      }
      failure = obstacle.orElse(null);
    } catch (IOException e) {
      failure = e;
    } catch (UncheckedIOException e) {
      failure = e.getCause();
    } catch (EnclaveException e) {
      failure =
          e.status() == EnclaveException.Status.TOO_NEW
              ? RefusedException.tooNew(Messages.get("part.keyRecord"))
              : new IOException(Messages.get("roster.enclaveFailed", e.status()), e);
    }
    due = began + LAG.toNanos();
  }

  private void catchUp() throws IOException {
    Set<RosterRecord> seen = new LinkedHashSet<>(roster.records());
    seen.addAll(keys.cache().read()); // A command here may have added what the vault has lost.
    adopt(
        shared
            .select(roster.vaultId(), keys.pin().after(roster), seen)
            .orElseThrow(() -> new IOException(Messages.get("roster.firstGone"))));
  }

  private void adopt(RosterSelection selection) {
    proposal = cryptor.update(selection.roster().records()).orElse(null);
    roster = selection.roster();
    obstacle = Membership.obstacleOf(selection);
    if (monitor != null) {
      monitor.rosterIs(roster);
    }
  }

  /**
   * A full disk must not keep anyone from their files. Returns false if it has to be tried again.
   */
  private boolean store() {
    try {
      try {
        if (!readOnly
            && vault.place().resolve("d").statIfExists() != null) { // Else it is being deleted.
          shared.add(roster.records()); // Puts back what sync has lost.
          publishProposal();
        }
      } finally {
        keys.remember(roster);
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private void publishProposal() throws IOException {
    if (obstacle.isEmpty() && proposal instanceof RosterRecord record) {
      RosterSelection next = RosterSelection.after(roster, List.of(record));
      if (next.complete()) {
        shared.add(List.of(record));
        adopt(next);
      }
    }
  }

  private List<String> listing() throws IOException {
    List<String> listing = new ArrayList<>(keys.cache().files().fingerprint());
    listing.addAll(shared.files().fingerprint());
    return listing;
  }

  @Override
  public boolean sharesHistory() {
    return VaultIdFile.sharesHistory(vault.procPath());
  }
}
