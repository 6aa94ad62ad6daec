package coffer.app.cloud;

import coffer.app.core.Strings;
import coffer.app.password.SecretField;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheet;
import coffer.app.ui.Ui;
import coffer.mount.Text;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.scene.Node;
import javafx.scene.control.TextField;
import javafx.scene.layout.VBox;

/** Asks for a service, for whatever signing in to it takes, and for a folder there. */
public final class AccountForm extends VBox {
  private final AccountModel model;

  private AccountForm(AccountModel model, Consumer<String> connected) {
    super(12);
    this.model = model;
    VBox fields = new VBox(12);
    Ui.when(Bindings.isNotEmpty(fields.getChildren()), fields);
    TextField folder = Ui.input(model.folder);
    model.service.subscribe(service -> fields.getChildren().setAll(fields(service)));
    VBox found = Ui.styled(new VBox(8), "panel");
    model.vaults.subscribe(() -> show(found, connected));
    String name = Strings.get("cloud.service");
    Node service =
        Ui.field(name, Ui.choice(name, model.offered, model.service, AccountModel.Service::label));
    VBox place = Ui.field(Strings.get("cloud.folder"), folder);
    service.disableProperty().bind(model.progress.busy);
    getChildren()
        .addAll(
            service,
            fields,
            place,
            Ui.when(
                model.service.map(now -> now.provider() != null),
                Ui.text(Strings.get("cloud.saved"), "note", "small")),
            Ui.when(Bindings.isNotEmpty(model.vaults), found));
  }

  /** {@code connected} is given the folder as {@code REMOTE:PATH}. */
  public static Sheet sheet(String title, AccountModel model, Consumer<String> connected) {
    return new Sheet(title)
        .body(new AccountForm(model, connected))
        .progress(model.progress)
        .alwaysCancellable()
        .primary(Strings.get("cloud.connect"), () -> model.connect(connected));
  }

  private void show(VBox found, Consumer<String> connected) {
    found.getChildren().setAll(Ui.text(Strings.get("cloud.several"), "strong"));
    for (String vault : model.vaults) {
      Runnable choose =
          () -> {
            model.folder.set(vault);
            model.connect(connected);
          };
      String name = Text.printable(vault);
      found
          .getChildren()
          .add(
              Ui.row(
                  Icon.LOCKED.node(),
                  Ui.path(name),
                  Ui.spacer(),
                  Ui.action(Strings.get("cloud.get"), name, choose)));
    }
  }

  private List<Node> fields(AccountModel.Service service) {
    Provider provider = service.provider();
    if (provider == null) {
      return service.hasBuckets() ? List.of(bucket()) : List.of();
    } else if (provider.usesBrowser()) {

      Node text =
          Ui.text(
              model.progress.busy.map(
                  busy -> Strings.get(busy ? "cloud.waiting" : "cloud.browser", provider.label())));
      return List.of(
          Ui.styled(
              new VBox(
                  10,
                  text,
                  Ui.when(
                      model.link.isNotEmpty(),
                      Ui.row(
                          Ui.note(Strings.get("cloud.noBrowser")),
                          Ui.small(Strings.get("cloud.copy"), () -> Ui.copy(model.link.get()))))),
              "well"));
    }
    TextField address = Ui.input(model.address);
    Node open =
        Ui.when(
            model.address.map(text -> text.strip().regionMatches(true, 0, "http://", 0, 7)),
            Ui.text(Strings.get("cloud.http"), "note", "small"));
    if (provider == Provider.S3) {
      address.setPromptText(Strings.get("cloud.endpoint.none"));
      return List.of(
          Ui.field(Strings.get("cloud.address"), address),
          pair(bucket(), Ui.field(Strings.get("cloud.region"), Ui.input(model.region))),
          pair(
              Ui.field(Strings.get("cloud.keyId"), Ui.input(model.user)),
              Ui.field(Strings.get("cloud.secret"), new SecretField(model.password))));
    }
    address.setPromptText("https://");
    return List.of(
        new VBox(4, Ui.field(Strings.get("cloud.address"), address), open),
        pair(
            Ui.field(Strings.get("cloud.user"), Ui.input(model.user)),
            Ui.field(
                Strings.get(
                    provider == Provider.NEXTCLOUD ? "cloud.appPassword" : "cloud.password"),
                new SecretField(model.password))));
  }

  private VBox bucket() {
    return Ui.field(Strings.get("cloud.bucket"), Ui.input(model.bucket));
  }

  private static Node pair(VBox one, VBox other) {
    Stream.of(one, other).forEach(half -> Ui.grow(half).setPrefWidth(0));
    return Ui.row(one, other);
  }
}
