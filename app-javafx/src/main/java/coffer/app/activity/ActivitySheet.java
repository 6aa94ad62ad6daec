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
import java.time.Instant;
import java.util.Objects;
import javafx.beans.value.ObservableValue;

/** The timeline of a sealed vault, across its computers. */
public final class ActivitySheet {
  private ActivitySheet() {}

  public static void open(VaultModel vault, Services services, Sheets sheets) {
    ActivityModel model = new ActivityModel(vault, services);
    String title = Strings.get("activity.title", vault.name());
    ObservableValue<String> nothing =
        model.progress.busy.map(busy -> Strings.get(busy ? "gauge.counting" : "activity.none"));
    sheets.open(
        new Sheet(title)
            .body(
                new SearchList<>(model.search, title, ActivitySheet::line, nothing),
                Ui.when(model.caveat.isNotEmpty(), Ui.text(model.caveat)),
                Ui.note(Strings.get("activity.text")))
            .progress(model.progress)
            .alwaysCancellable()
            .closeOnly(),
        model::close);
  }

  private static SearchList.Line line(Trail.Event event) {
    String by = Text.printable(event.deviceName());
    String what =
        "recovery-key".equals(event.kind())
            ? Strings.get("activity.key")
            : Findings.shown(
                Objects.requireNonNullElse(
                    event.path(), Objects.toString(event.memberName(), "?")));
    by = by.isEmpty() ? Strings.get("activity.byKey") : by;
    String deed =
        switch (event.action()) {
          case "create" -> Strings.get("activity.create", by);
          case "delete" -> Strings.get("activity.delete", by);
          case "rename" ->
              Strings.get(
                  "activity.rename", by, Findings.shown(Objects.toString(event.oldPath(), "?")));
          case "accept" -> Strings.get("activity.accept", by);
          case "settle" -> Strings.get("activity.settle", by);
          case "add" -> Strings.get("activity.add", by);
          case "revoke" -> Strings.get("activity.revoke", by);
          default -> Strings.get("activity.change", by);
        };
    return new SearchList.Line(what, deed, Instant.parse(event.time()));
  }
}
