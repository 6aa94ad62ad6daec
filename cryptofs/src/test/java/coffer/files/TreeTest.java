package coffer.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.Alert;
import coffer.fs.SharedHistory.Moment;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TreeTest {
  @Test
  void aRefusedFileIsNamedOnceThoughItAlsoHasAnAlert() {
    Alert alert = new Alert(Alert.Kind.UNRECORDED, "/planted", "d/x", "no record", "Delete it.");
    Session.Listing listing = new Session.Listing(List.of(), List.of(Tree.describe(alert)));
    Session session =
        (Session)
            Proxy.newProxyInstance(
                Session.class.getClassLoader(),
                new Class<?>[] {Session.class},
                (_, method, _) -> method.getName().equals("list") ? listing : List.of(alert));
    Entry top = new Entry("/", Entry.Kind.FOLDER, 0755, 0, 0, 0, null);
    List<String> told = new ArrayList<>();

    assertThatThrownBy(() -> new Tree(session, Moment.NOW).walk(top, true, (_, _) -> {}, told::add))
        .hasMessageContaining("see above");

    assertThat(told).containsExactly("/planted: no record. Delete it.");
  }
}
