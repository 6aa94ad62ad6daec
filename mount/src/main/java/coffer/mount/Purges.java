package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.files.Session;
import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.Meter;
import coffer.sgx.Password;
import coffer.sgx.Proposal.SetSetting;
import coffer.sgx.internal.Messages;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.util.Objects;

/**
 * Purging in a vault with a board. A device's own history is its own business, but the shared one
 * is shortened only by a vote. The password may be asked for more than once.
 */
public record Purges(SealedVault vault, DeviceHome home, PasswordSource source) {
  record OwnPurgeJob(String path) implements Job<Listing> {
    OwnPurgeJob {
      Objects.requireNonNull(path);
    }

    @Override
    public Traits<Listing> traits() {
      return new Traits<>(
          Listing.class, vault -> Messages.get("cannot.changeHistory", vault), /* writes= */ true);
    }

    @Override
    public Listing run(CryptoFileSystem fs, Meter meter) throws IOException {
      History history = new History(fs);
      Listing purged = history.purgeOwn(path);
      try {
        return history.list(path);
      } catch (History.Refusal _) {
        return purged; // Nothing is left under that name.
      }
    }
  }

  /** Purges this device's own versions, and lists those that only the board can. */
  public Listing own(String path) throws VaultException {
    return Jobs.run(vault, home, new OwnPurgeJob(path), source, _ -> {});
  }

  /** The path that a proposal would purge. */
  public String pathOf(SetSetting proposed) throws VaultException {
    try (Session session = session()) {
      String path = session.decrypt(new String(proposed.value(), UTF_8));
      if (path == null) {
        throw new VaultException(VaultException.Reason.DAMAGED, Messages.get("purge.noPath"));
      }
      return path;
    }
  }

  /** Once the board has approved it. */
  public Listing carryOut(String path) throws VaultException {
    return Jobs.run(vault, home, new HistoryJob(path, true, null), source, _ -> {});
  }

  Listing propose(String path) throws VaultException {
    Listing left = own(path);
    boolean shared =
        Histories.shared(home, vault.path()).filter(state -> state.usedBytes() > 0).isPresent();
    if (!shared || (left.versions().isEmpty() && !path.equals("/"))) {
      return left;
    }
    byte[] hidden; // The provider can read a setting.
    try (Session session = session()) {
      hidden = session.encrypt(path).getBytes(UTF_8);
    }
    try (Password password = source.get()) {
      String name = BoardText.PURGE + Hashing.sha256().hashBytes(hidden);
      vault.decisions().set(new SetSetting(name, hidden), password);
    }
    return carryOut(path);
  }

  private Session session() throws VaultException {
    return new Sessions(home, vault.path(), source, _ -> {}).open(Session.Access.READ);
  }
}
