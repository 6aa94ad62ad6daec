package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.mount.AcceptJob.Accepted;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;
import java.util.Objects;

/** Takes a revoked device's last work for the current version. */
record AcceptWorkJob(String memberId) implements Job<Accepted> {
  AcceptWorkJob {
    Objects.requireNonNull(memberId);
  }

  @Override
  public Traits<Accepted> traits() {
    return new Traits<>(
        Accepted.class, vault -> Messages.get("cannot.accept", vault), /* writes= */ true);
  }

  @Override
  public Accepted run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
    return new Accepted(fs.verifier().orElseThrow(AcceptJob::noJournal).acceptWorkOf(memberId));
  }
}
