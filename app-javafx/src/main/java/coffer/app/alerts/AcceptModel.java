package coffer.app.alerts;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.VaultForm;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.mount.Mounts;
import coffer.mount.PlainPaths;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Takes a file, or the whole vault, as the user has restored it. */
public final class AcceptModel extends VaultForm {
  public final Access access = wiped(new Access(vault), Access::close);

  private final String path;
  private final @Nullable String device;

  /** The path is plain, and {@code /} for the whole vault. */
  public AcceptModel(VaultModel vault, String path, Services services) {
    this(vault, path, null, services);
  }

  /** With the id of a revoked device, it takes only that one's last work. */
  AcceptModel(VaultModel vault, String path, @Nullable String device, Services services) {
    super(vault, services);
    this.device = device;
    this.path = path;
  }

  public void submit(Runnable done) {
    Path folder = vault.path();
    Path plain = PlainPaths.parse(path.replaceFirst("^/(?=.)", ""));
    boolean wasCopy = vault.kind.get().secondCopy();
    Access.Pass pass = access.take();
    Mounts mounts = services.mounts();
    change(
        () -> {
          try (pass) {
            return device != null
                ? mounts.acceptWorkOf(folder, device, pass)
                : mounts.accept(folder, plain, pass);
          }
        },
        accepted -> {
          briefly(
              wasCopy
                  ? Strings.get("copy.done", vault.name())
                  : Strings.get("accept.done", accepted.size(), vault.name()));
          vault.unlockError.set("");
          vault.safety.mended(item -> accepted.stream().anyMatch(alert -> isAbout(item, alert)));
          vault.reconsider();
          done.run();
        },
        _ -> {});
  }

  private static boolean isAbout(Health.Item item, Alert alert) {
    return item.path().equals(alert.path()) && item.kind().equals(alert.kind().toString());
  }
}
