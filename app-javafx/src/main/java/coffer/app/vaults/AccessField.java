package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.app.password.SecretField;
import coffer.app.ui.Ui;
import javafx.scene.layout.VBox;

/** A password field that shows only while the vault is locked. */
public final class AccessField extends VBox {
  public AccessField(Access access) {
    super(Ui.field(Strings.get("password.label"), new SecretField(access.password)));
    Ui.when(access.isNeeded, this);
  }
}
