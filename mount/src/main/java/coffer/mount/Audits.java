package coffer.mount;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.audit.Trail;
import coffer.audit.TrailSearch;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Audits a sealed vault. It asks for the password only if the vault is locked. */
public final class Audits {
  /** A bundle of the segments that hold, and what is wrong with the rest. */
  public record Export(Bundle bundle, List<Trail.Fault> faults) {}

  record TrailJob(boolean inventory) implements Job<Trail> {
    @Override
    public Traits<Trail> traits() {
      return new Traits<>(
          Trail.class, vault -> Messages.get("cannot.audit", vault), /* writes= */ false);
    }

    @Override
    public Trail run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
      return new Auditor(fs).trail(inventory, meter);
    }
  }

  record SearchJob(@Nullable Long since, @Nullable String device, @Nullable String path)
      implements Job<Trail> {
    @Override
    public Traits<Trail> traits() {
      return new Traits<>(
          Trail.class, vault -> Messages.get("cannot.audit", vault), /* writes= */ false);
    }

    @Override
    public Trail run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
      return TrailSearch.run(fs, since, device, path, meter);
    }
  }

  record ExportJob() implements Job<Export> {
    @Override
    public Traits<Export> traits() {
      return new Traits<>(
          Export.class, vault -> Messages.get("cannot.audit", vault), /* writes= */ false);
    }

    @Override
    public Export run(CryptoFileSystem fs, Meter meter) throws IOException, VaultException {
      Auditor auditor = new Auditor(fs);
      return new Export(auditor.bundle(), auditor.faults());
    }
  }

  private final DeviceHome home;
  private final Path folder;
  private final PasswordSource password;

  public Audits(DeviceHome home, Path folder, PasswordSource password) {
    this.home = home;
    this.folder = folder;
    this.password = password;
  }

  /** With {@code inventory} it also lists what is stored and expected, which opens every file. */
  public Trail trail(boolean inventory, Meter meter) throws VaultException {
    return Jobs.run(sealed(), home, new TrailJob(inventory), password, meter);
  }

  /**
   * Only some of the changes, from this device's index of the segments that it has verified. What
   * is null lets all through.
   *
   * @param since in microseconds since 1970
   */
  public Trail search(@Nullable Long since, @Nullable String device, @Nullable String path)
      throws VaultException {
    return search(since, device, path, _ -> {});
  }

  public Trail search(
      @Nullable Long since, @Nullable String device, @Nullable String path, Meter meter)
      throws VaultException {
    String inside = path == null ? null : PlainPaths.inside(folder, path);
    return Jobs.run(sealed(), home, new SearchJob(since, device, inside), password, meter);
  }

  public Export export() throws VaultException {
    return Jobs.run(sealed(), home, new ExportJob(), password, _ -> {});
  }

  private Vault sealed() throws VaultException {
    if (Vault.at(folder, home) instanceof SealedVault vault) {
      return vault;
    }
    throw Auditor.noJournal();
  }
}
