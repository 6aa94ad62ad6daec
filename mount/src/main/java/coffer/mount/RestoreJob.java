package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Restored;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.Objects;

record RestoreJob(History.Wish wish) implements Job<Restored> {
  RestoreJob {
    Objects.requireNonNull(wish.path());
  }

  @Override
  public Traits<Restored> traits() {
    return new Traits<>(
        Restored.class, vault -> Messages.get("cannot.restore", vault), /* writes= */ true);
  }

  @Override
  public Restored run(CryptoFileSystem fs, Meter meter) throws IOException {
    return new History(fs).restore(wish, Job.pulse(meter));
  }
}
