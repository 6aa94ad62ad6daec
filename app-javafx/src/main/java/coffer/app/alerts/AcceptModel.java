package coffer.app.alerts;

import coffer.app.core.Progress;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.mount.Mounts;
import coffer.mount.PlainPaths;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Takes a file, or the whole vault, as the user has restored it. */
public final class AcceptModel implements AutoCloseable {
  public final Access access;
  public final Progress progress;

  private final VaultModel vault;
  private final String path;
  private final @Nullable String device;
  private final Services services;

  /** The path is plain, and {@code /} for the whole vault. */
  public AcceptModel(VaultModel vault, String path, Services services) {
    this(vault, path, null, services);
  }

  /** With the id of a revoked device, it takes only that one's last work. */
  AcceptModel(VaultModel vault, String path, @Nullable String device, Services services) {
    this.device = device;
    this.vault = vault;
    this.path = path;
    this.services = services;
    access = new Access(vault);
    progress = new Progress(services);
  }

  public void submit(Runnable done) {
    Path folder = vault.path();
    Path plain = PlainPaths.parse(path.replaceFirst("^/(?=.)", ""));
    boolean wasCopy = vault.kind.get().secondCopy();
    Access.Pass pass = access.take();
    AtomicInteger count = new AtomicInteger();
    progress.run(
        () -> {
          try (pass) {
            Mounts mounts = services.mounts();
            count.set(
                (device != null
                        ? mounts.acceptWorkOf(folder, device, pass)
                        : mounts.accept(folder, plain, pass))
                    .size());
          }
        },
        () -> {
          services
              .notices()
              .show(
                  wasCopy
                      ? Strings.get("copy.done", vault.name())
                      : Strings.get("accept.done", count.get(), vault.name()));
          vault.reconsider();
          done.run();
        });
  }

  @Override
  public void close() {
    access.close();
  }
}
