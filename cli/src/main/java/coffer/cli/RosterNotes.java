package coffer.cli;

import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.Predicate;

/** What a user has to see before a new key is handed out. */
record RosterNotes(Devices devices, Predicate<Member> stays, List<Member> named) {

  /** Names everyone who will get the new key: the active members that stay. */
  static RosterNotes beforeNewKey(Devices devices, Predicate<Member> stays) throws VaultException {
    Roster roster = devices.roster();
    List<Member> staying =
        roster.members().stream().filter(Member::isActive).filter(stays).toList();
    sayNewestChange(roster);
    Coffer.say("The new key goes to each of these. Revoke any that is not yours.");
    staying.forEach(
        member ->
            Coffer.say("  " + member.label() + ", added " + describe(member.added(), roster)));
    return new RosterNotes(devices, stays, staying);
  }

  /** A record that sync has yet to bring may be a revocation, which this device would ignore. */
  static void sayNewestChange(Roster roster) {
    Member last = roster.lastChanged();
    Coffer.say(
        "The newest change of members here: %s was %s %s."
            .formatted(
                last.label(),
                last.revoked() == null ? "added" : "revoked",
                describe(last.lastAct(), roster)));
    Coffer.say("If you know of a later one, stop and let sync finish first.");
  }

  /** Sync may have brought another member while the password was being typed. */
  void sayLatecomers() throws VaultException {
    for (Member member : devices.roster().members()) {
      if (member.isActive()
          && stays.test(member)
          && named.stream().noneMatch(known -> known.id().equals(member.id()))) {
        Coffer.say(member.label() + " has just been added, and gets the new key too.");
      }
    }
  }

  private static String describe(Member.Act act, Roster roster) {
    return "on %s by %s"
        .formatted(
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm")
                .format(act.time().atZone(ZoneId.systemDefault())),
            roster.member(act.by()).map(Member::label).orElse("an unknown member"));
  }
}
