package coffer.app.internal;

import coffer.app.core.Services;
import coffer.app.vaults.VaultModel;

/** A form about one vault, which is for the UI thread only. */
public abstract class VaultForm extends Form {
  protected final VaultModel vault;

  protected VaultForm(VaultModel vault, Services services) {
    super(services);
    this.vault = vault;
  }
}
