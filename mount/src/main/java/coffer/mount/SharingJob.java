package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Setting;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.Objects;

/** Changes what a vault keeps for all devices, or agrees to what another has changed. */
record SharingJob(Histories.Sharing change, boolean confirm) implements Job<Listing> {
  SharingJob {
    Objects.requireNonNull(change);
  }

  @Override
  public Traits<Listing> traits() {
    return new Traits<>(
        Listing.class, vault -> Messages.get("cannot.changeHistory", vault), /* writes= */ true);
  }

  @Override
  public Listing run(CryptoFileSystem fs, Meter meter) throws IOException {
    SharedHistory shared = Snapshots.of(fs);
    if (confirm) {
      var _ = shared.confirm();
    } else {
      var _ = shared.set(changed(shared.state().setting(), change));
    }
    return new History(fs).usage();
  }

  static Setting changed(Setting old, Histories.Sharing change) {
    return new Setting(
        Objects.requireNonNullElse(change.on(), old.on()),
        Objects.requireNonNullElse(change.days(), old.days()),
        Objects.requireNonNullElse(change.bytes(), old.bytes()),
        Objects.requireNonNullElse(change.auditDays(), old.auditDays()));
  }
}
