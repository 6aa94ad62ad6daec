package coffer.app.devices;

import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.devices.DevicesModel.Listing;
import coffer.app.key.RosterNotes;
import coffer.app.ui.Icon;
import coffer.app.ui.Sheets;
import coffer.app.ui.Ui;
import coffer.app.vaults.Concern;
import coffer.app.vaults.Requests;
import coffer.app.vaults.VaultModel;
import coffer.app.witness.WitnessWords;
import coffer.mount.RecentChanges;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import java.time.Duration;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import javafx.beans.value.ObservableValue;
import javafx.scene.Node;
import javafx.scene.layout.HBox;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** A sealed vault's computers, and those that ask to join. It follows them while it is in view. */
final class MemberList extends VBox {

  private static final DateTimeFormatter DAY = Words.pattern(Strings.get("devices.day"));

  private final VaultModel vault;
  private final Services services;
  private final Sheets sheets;
  private final ObservableValue<@Nullable RecentChanges> recent;
  private Object shown = "";

  MemberList(
      VaultModel vault,
      ObservableValue<@Nullable RecentChanges> recent,
      Services services,
      Sheets sheets) {
    super(12, Ui.spinner());
    this.vault = vault;
    this.recent = recent;
    this.services = services;
    this.sheets = sheets;
    getStyleClass().add("panel");
    DevicesModel model = new DevicesModel(vault, services);
    Poll<Listing> poll =
        new Poll<>(
            services.worker(),
            Duration.ofMillis(500),
            10,
            () -> model::read,
            this::fill,
            problem -> {
              shown = "";
              getChildren().setAll(Ui.text(Words.plain(problem.getMessage()), "error"));
            });
    Ui.whileInView(
        this,
        () -> {
          vault.safety.exchangeMembers();
          poll.tick();
        });
  }

  private void fill(Listing listing) {
    List<Concern.Joining> requests = Requests.shown(listing.requests());
    List<Member> members =
        listing.roster().members().stream()
            .filter(member -> member.role() == Member.Role.DEVICE)
            .sorted(Comparator.comparing(member -> !member.isActive()))
            .toList();
    Object now =
        List.of(
            requests,
            listing.proposals(),
            members,
            members.stream().map(member -> standing(member, listing.roster())).toList(),
            members.stream().map(one -> lastChange(one) + witnessed(one)).toList());
    if (now.equals(shown)) { // Or its buttons would lose the focus with every look.
      return;
    }
    shown = now;
    getChildren().clear();
    requests.forEach(
        request -> getChildren().add(DevicesSheets.request(request, vault, services, sheets)));
    listing
        .proposals()
        .forEach(one -> getChildren().add(VoteSheets.proposal(one, vault, services, sheets)));
    members.forEach(member -> getChildren().add(row(member, listing)));
    if (listing.mayChange()) {
      getChildren()
          .add(
              Ui.row(
                  Ui.grow(Ui.note(Strings.get("devices.text"))),
                  Ui.spacer(),
                  Ui.small(
                      Strings.get("devices.approve"),
                      () -> DevicesSheets.approve(vault, services, sheets))));
    }
  }

  private Node row(Member member, Listing listing) {
    String name = RosterNotes.name(member, listing.roster());
    VBox text =
        new VBox(
            1,
            Ui.path(name, "strong"),
            Ui.note(
                (standing(member, listing.roster())
                        + lastChange(member)
                        + " "
                        + history(member, listing.roster()))
                    .strip()),
            EvidenceNote.ofMember(member, listing.roster(), vault.path(), services));
    if (!witnessed(member).isEmpty()) {
      text.getChildren().add(Ui.note(witnessed(member)));
    }
    text.setMinWidth(0);
    HBox row = Ui.row(Icon.COMPUTER.node(), Ui.grow(text));
    if (member.id().equals(listing.self())) {
      row.getChildren().add(Ui.aside(Strings.get("devices.self")));
    } else if (member.isActive() && listing.mayChange()) {
      row.getChildren()
          .add(
              Ui.action(
                  Strings.get("revoke"),
                  name,
                  () -> DevicesSheets.revoke(member, name, vault, services, sheets)));
    }
    return member.isActive() ? row : Ui.styled(row, "former");
  }

  /** Empty for a member that only writes. */
  private static String standing(Member member, Roster roster) {
    if (!member.isActive() || !(roster.board() instanceof Board board)) {
      return "";
    }
    return board.seats(member.id())
        ? Strings.get("devices.votes") + " "
        : roster.isReader(member.id()) ? Strings.get("devices.reads") + " " : "";
  }

  private String witnessed(Member member) {
    return vault.safety.witness.get().map(state -> WitnessWords.of(member.id(), state)).orElse("");
  }

  /** Empty while the vault is locked. */
  private String lastChange(Member member) {
    if (!(recent.getValue() instanceof RecentChanges changes) || !member.isActive()) {
      return "";
    }
    return changes.lastChanges().get(member.id()) instanceof Long time
        ? Strings.get("devices.lastChange", Words.time(time))
        : Strings.get("devices.noChange", changes.days());
  }

  private static String history(Member member, Roster roster) {
    Member.Act act = member.lastAct();
    String day = DAY.format(act.time());
    String by =
        roster
            .member(act.by())
            .map(
                one ->
                    one.role() == Member.Role.DEVICE
                        ? RosterNotes.name(one, roster)
                        : Strings.get("activity.byKey"))
            .orElse("");
    return switch (member.state()) {
      case ACTIVE ->
          isFounder(member, roster)
              ? Strings.get("devices.founded", day)
              : Strings.get("devices.added", day, by);
      case REVOKED -> Strings.get("devices.revoked", day, by);
      case VOID -> Strings.get("devices.void", by);
    };
  }

  /** The first record is the one act in which a member adds itself. */
  private static boolean isFounder(Member member, Roster roster) {
    return roster
        .member(member.added().by())
        .map(Member::added)
        .equals(Optional.of(member.added()));
  }
}
