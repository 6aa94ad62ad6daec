package coffer.app.internal;

import coffer.app.core.Services;
import coffer.app.ui.Sheets;
import coffer.app.vaults.VaultModel;

/** Several sheets about one vault, which follow each other and share a model. */
public abstract class Flow<M extends Form> {
  protected final VaultModel vault;
  protected final Services services;
  protected final Sheets sheets;
  protected final M model;

  protected Flow(VaultModel vault, Services services, Sheets sheets, M model) {
    this.vault = vault;
    this.services = services;
    this.sheets = sheets;
    this.model = model;
  }
}
