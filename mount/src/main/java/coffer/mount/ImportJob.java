package coffer.mount;

import coffer.convert.Import;
import coffer.convert.Outcome;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.util.Objects;

record ImportJob(Import plan) implements Job<Outcome> {
  ImportJob {
    Objects.requireNonNull(plan);
  }

  @Override
  public Traits<Outcome> traits() {
    return new Traits<>(
        Outcome.class, vault -> Messages.get("cannot.import", vault), /* writes= */ true);
  }

  @Override
  public boolean runsAlone() {
    return true;
  }

  @Override
  public Outcome run(CryptoFileSystem fs, Meter meter) throws VaultException {
    return plan.run(fs, meter);
  }
}
