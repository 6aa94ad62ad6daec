package coffer.app.activity;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.ui.Findings;
import coffer.app.ui.SearchList;
import coffer.app.ui.Sheet;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.VaultModel;
import coffer.audit.Trail;
import coffer.mount.Text;
import com.google.common.base.Ascii;
import java.time.Instant;
import java.util.Objects;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.value.ObservableValue;
import javafx.collections.FXCollections;
import javafx.scene.Node;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;

/** The timeline of a sealed vault, across its computers. */
public final class ActivitySheet {
  // What a trail has in place of a computer's name.
  private static final String RECOVERY_KEY = "recovery key";

  private ActivitySheet() {}

  /** For a caller that has no vault's page. */
  public static void open(VaultModel vault, Services services, Sheets sheets) {
    sheets.open(
        new Sheet(Strings.get("activity.title", vault.name()))
            .body(pane(vault, new SimpleObjectProperty<>(), services))
            .closeOnly());
    sheets.closeWhen(vault.locked());
  }

  /** The list under its filters. It is read anew when it comes into view, and on {@code news}. */
  public static Node pane(VaultModel vault, ObservableValue<?> news, Services services) {
    ActivityModel model = new ActivityModel(vault, services);
    ObservableValue<String> nothing =
        model.progress.busy.map(busy -> Strings.get(busy ? "gauge.counting" : "activity.none"));
    SearchList<Trail.Event> found =
        Ui.grow(
            new SearchList<>(model.search, Strings.get("activity"), ActivitySheet::line, nothing));
    HBox filters =
        Ui.row(
            Ui.choice(
                Strings.get("activity.computer"),
                model.computers,
                model.computer,
                name ->
                    name.isEmpty()
                        ? Strings.get("activity.anyComputer")
                        : Ascii.truncate(Text.printable(name), 16, "…")),
            Ui.choice(
                Strings.get("activity.action"),
                FXCollections.observableArrayList(
                    "", "create", "write", "delete", "rename", "restore"),
                model.action,
                ActivitySheet::kind),
            Ui.choice(
                Strings.get("activity.period"),
                FXCollections.observableArrayList(ActivityModel.PERIODS),
                model.days,
                days -> Strings.get("activity.days", days)));
    Label title = Ui.text(Strings.get("activity"), "strong");
    title.setTooltip(new Tooltip(Strings.get("activity.text")));
    ((HBox) found.getChildren().getFirst()).getChildren().addFirst(title);
    found.getChildren().add(1, filters);
    found.setSpacing(8);
    VBox pane =
        Ui.grow(
            Ui.styled(
                new VBox(
                    8,
                    found,
                    Ui.error(model.progress.error),
                    Ui.when(model.caveat.isNotEmpty(), Ui.text(model.caveat))),
                "compact"));
    Ui.inView(pane)
        .subscribe(
            (_, shown) -> {
              if (shown) {
                model.load();
              } else {
                model.close();
              }
            });
    news.when(Ui.inView(pane)).subscribe((_, _) -> model.load());
    return pane;
  }

  private static String kind(String action) {
    return switch (action) {
      case "create" -> Strings.get("activity.created");
      case "write" -> Strings.get("activity.changed");
      case "delete" -> Strings.get("activity.deleted");
      case "rename" -> Strings.get("activity.moved");
      case "restore" -> Strings.get("activity.restored");
      default -> Strings.get("activity.anyAction");
    };
  }

  private static SearchList.Line line(Trail.Event event) {
    String by = Text.printable(event.deviceName());
    String what =
        "recovery-key".equals(event.kind())
            ? Strings.get("activity.key")
            : Findings.shown(
                Objects.requireNonNullElse(
                    event.path(),
                    Objects.toString(event.memberName(), Objects.toString(event.program(), "?"))));
    by = by.isEmpty() || by.equals(RECOVERY_KEY) ? Strings.get("activity.byKey") : by;
    String deed =
        switch (event.action()) {
          case "create" -> Strings.get("activity.create", by);
          case "delete" -> Strings.get("activity.delete", by);
          case "rename" ->
              Strings.get(
                  "activity.rename", by, Findings.shown(Objects.toString(event.oldPath(), "?")));
          case "accept" -> Strings.get("activity.accept", by);
          case "restore" -> Strings.get("activity.restore", by);
          case "settle" -> Strings.get("activity.settle", by);
          case "add" -> Strings.get("activity.add", by);
          case "revoke" -> Strings.get("activity.revoke", by);
          case "run" -> Strings.get("activity.run", by);
          case "build" -> Strings.get("activity.build", by);
          default -> Strings.get("activity.change", by);
        };
    return new SearchList.Line(what, deed, Instant.parse(event.time()));
  }
}
