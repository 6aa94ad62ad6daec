package coffer.app.key;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.ui.Ui;
import coffer.mount.Text;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import java.nio.file.Path;
import java.time.format.DateTimeFormatter;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import javafx.scene.Node;
import javafx.scene.control.Label;

/** What a user has to see of a sealed vault's members before keys are handed out. */
public final class RosterNotes {
  private static final DateTimeFormatter TIME = Words.pattern(Strings.get("roster.time"));

  private RosterNotes() {}

  /** Names the active members that stay, and so get the new key. */
  public static Node beforeNewKey(Path vault, Predicate<Member> stays, Services services) {
    return note(
        vault,
        services,
        roster ->
            Strings.get(
                    "roster.recipients",
                    roster.members().stream()
                        .filter(Member::isActive)
                        .filter(stays)
                        .map(member -> name(member, roster))
                        .collect(Collectors.joining(", ")))
                + " "
                + newestChange(roster));
  }

  public static Node newestChange(Path vault, Services services) {
    return note(vault, services, RosterNotes::newestChange);
  }

  /** Anyone may choose any name, so the id goes with it. */
  public static String name(Member member) {
    return member.role() == Member.Role.DEVICE
        ? Strings.get("devices.name", Text.printable(member.name()), member.shortId())
        : Strings.get("devices.key", member.shortId());
  }

  /** With its id only if another member has taken the same name. */
  public static String name(Member member, Roster roster) {
    if (member.role() != Member.Role.DEVICE) {
      return Strings.get("activity.key");
    }
    if (hasNewKeys(member, roster)) {
      return Strings.get("devices.earlier", Text.printable(member.name()));
    }
    boolean shared =
        roster.members().stream()
            .filter(other -> !hasNewKeys(other, roster))
            .anyMatch(
                other -> other.name().equals(member.name()) && !other.id().equals(member.id()));
    return shared ? name(member) : Text.printable(member.name());
  }

  /** Whether a namesake that it added has revoked it, as when it comes to need a witness. */
  private static boolean hasNewKeys(Member member, Roster roster) {
    return member.state() == Member.State.REVOKED
        && roster
            .member(member.lastAct().by())
            .filter(next -> next.name().equals(member.name()))
            .filter(next -> next.added().by().equals(member.id()))
            .isPresent();
  }

  private static Node note(Path vault, Services services, Function<Roster, String> text) {
    Label note = Ui.note("");
    services
        .worker()
        .fetch(
            () -> text.apply(services.sealed(vault).devices().roster()),
            note::setText,
            failure -> note.setText(failure.getMessage()));
    return note;
  }

  private static String newestChange(Roster roster) {
    Member last = roster.lastChanged();
    String time = TIME.format(last.lastAct().time());
    return Strings.get(
        last.revoked() == null ? "roster.added" : "roster.revoked", name(last, roster), time);
  }
}
