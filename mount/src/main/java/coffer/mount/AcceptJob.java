package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** Takes what is at a plain path for the current version. */
record AcceptJob(String path) implements Job<AcceptJob.Accepted> {
  record Accepted(List<Alert> alerts) {}

  AcceptJob {
    Objects.requireNonNull(path);
  }

  static VaultException noJournal() {
    return new VaultException(Messages.get("accept.noJournal"));
  }

  @Override
  public Traits<Accepted> traits() {
    return new Traits<>(
        Accepted.class, vault -> Messages.get("cannot.accept", vault), /* writes= */ true);
  }

  @Override
  public boolean mends() {
    return true;
  }

  @Override
  public Accepted run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
    try {
      List<Alert> accepted = fs.verifier().orElseThrow(AcceptJob::noJournal).accept(path);
      if (accepted.stream().anyMatch(AcceptJob::isOfAnOlderVault)) {
        SharedHistory.of(fs).orElseThrow().acceptLosses();
      }
      return new Accepted(accepted);
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT);
      throw new VaultException(Messages.get("accept.noMatch", path));
    }
  }

  private static boolean isOfAnOlderVault(Alert alert) {
    return alert.kind() == Alert.Kind.ROLLED_BACK || alert.kind() == Alert.Kind.INCOMPLETE_JOURNAL;
  }
}
