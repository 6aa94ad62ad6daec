package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Restored;
import coffer.fs.Meter;
import coffer.vault.VaultException;
import java.io.IOException;
import java.util.Objects;

record RestoreJob(History.Wish wish) implements Job<Restored> {
  RestoreJob {
    Objects.requireNonNull(wish.path());
  }

  @Override
  public Class<Restored> answer() {
    return Restored.class;
  }

  @Override
  public String verb() {
    return "restore files in";
  }

  @Override
  public boolean writes() {
    return true;
  }

  @Override
  public Restored run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
    try {
      return new History(fs).restore(wish, () -> meter.show(Meter.Reading.COUNTING));
    } catch (History.Refusal e) {
      throw new VaultException(String.valueOf(e.getMessage()));
    }
  }
}
