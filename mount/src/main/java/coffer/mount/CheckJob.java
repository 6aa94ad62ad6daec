package coffer.mount;

import coffer.fs.Checker;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import java.io.IOException;

record CheckJob(boolean repair) implements Job<Health> {
  @Override
  public Traits<Health> traits() {
    return new Traits<>(
        Health.class,
        vault -> Messages.get(repair ? "cannot.repair" : "cannot.check", vault),
        repair);
  }

  @Override
  public boolean runsAlone() {
    return true;
  }

  @Override
  public boolean mends() {
    return true;
  }

  @Override
  public Health run(CryptoFileSystem fs, Meter meter) throws IOException {
    return Checker.run(fs, repair, meter);
  }
}
