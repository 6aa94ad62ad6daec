package coffer.benchmark;

import java.io.IOException;

/** The medium itself, with nothing mounted on it. */
final class BareFolder implements Subject {
  @Override
  public String version(Shell shell) {
    return "no encryption and no FUSE";
  }

  @Override
  public void create(Shell shell) throws IOException {
    shell.run("rmdir", "mnt");
    shell.run("ln", "-s", "vault", "mnt");
  }

  @Override
  public Mounted mount(Shell shell) {
    return () -> {};
  }
}
