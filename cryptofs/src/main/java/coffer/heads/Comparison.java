package coffer.heads;

import coffer.journal.Envelope;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * What comes of holding a roster and envelopes against a witness, for someone with no vault.
 *
 * @param silent the active devices that have posted nothing
 * @param time the witness's, in ISO 8601
 */
public record Comparison(List<String> faults, List<Member> silent, String time) {
  public static Comparison of(Setting at, String readToken, Roster roster, List<Envelope> envelopes)
      throws WitnessException {
    Wire.Heads answer = at.client(WitnessClient.PATIENCE).heads(readToken);
    Memory.Book book = new Memory.Book();
    book.readToken = readToken;
    Members members = Members.of(roster, roster.members().getFirst().id());
    List<Told> heads =
        Told.all(Contact.verified(book, answer).values(), members, book).stream()
            .filter(Told::counts)
            .toList();
    Progress progress = Progress.locked(List.of(), List.of(), envelopes);
    List<Mark> givenUp = heads.stream().flatMap(head -> head.report().givenUp().stream()).toList();
    List<String> faults = new ArrayList<>();
    if (heads.isEmpty()) {
      faults.add("the witness has no head of this vault's members under that token");
    }
    for (Told head : heads) {
      String told = " that the witness has known of since " + Wording.time(head.received());
      if (!head.missing(members, Set.of()).isEmpty()) {
        faults.add("it lacks a change of members or settings" + told);
      }
      for (Mark mark : head.report().segments()) {
        Progress.Finding found = progress.find(mark, head.teller());
        if (found != Progress.Finding.UNREAD
            && members.counts(mark)
            && givenUp.stream().noneMatch(gone -> gone.covers(mark))) {
          faults.add(
              (found == Progress.Finding.DIFFERS ? "it contradicts" : "it lacks")
                  + " changes of "
                  + roster.member(mark.member()).orElseThrow().label()
                  + told);
        }
      }
    }
    List<Member> silent =
        members.writers().stream()
            .filter(device -> heads.stream().noneMatch(head -> head.teller().equals(device.id())))
            .toList();
    return new Comparison(faults.stream().distinct().toList(), silent, Wording.time(answer.time()));
  }
}
