package coffer.audit;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Evidence;
import coffer.fs.Evidence.Told;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.fs.Run;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists some of the changes, from the device's index of the segments that it has verified. */
public final class TrailSearch {
  private record Act(Member member, boolean revoked, Member.Act act) {}

  private TrailSearch() {}

  /**
   * What is null lets every change through. The result has no segments and no inventory.
   *
   * @param since in microseconds since 1970
   * @param device a name, or the start of an id
   */
  public static Trail run(
      CryptoFileSystem fs,
      @Nullable Long since,
      @Nullable String device,
      @Nullable String path,
      Meter meter)
      throws IOException, VaultException {
    Evidence evidence = Evidence.of(fs).orElseThrow(Auditor::noJournal);
    Roster roster = evidence.notary().roster();
    Set<String> members = device == null ? null : membersCalled(device, roster);
    List<Told> changes =
        evidence.search(
            new Evidence.Filter(since, members, path), () -> meter.show(Meter.Reading.COUNTING));
    List<Run.Signed> runs =
        evidence.runs(Objects.requireNonNullElse(since, 0L)).stream()
            .filter(one -> members == null || members.contains(one.member()))
            .filter(one -> path == null || concerns(one.run(), path))
            .toList();
    EventList.requireRoom((long) changes.size() + runs.size());
    Deque<Act> acts = new ArrayDeque<>(path == null ? acts(roster, since, members) : List.of());
    EventList events = new EventList(roster, runs);
    for (Told change : changes) {
      while (!acts.isEmpty()
          && acts.element().act.time().toEpochMilli() <= change.change().time()) {
        events.add(acts.element().member, acts.remove().revoked);
      }
      events.add(change);
    }
    acts.forEach(act -> events.add(act.member, act.revoked));
    long complete = evidence.completeSince();
    String from =
        complete > Objects.requireNonNullElse(since, 0L) ? Columns.time(complete / 1000) : null;
    return new Trail(
        List.of(new Trail.Vault(roster.vaultId(), evidence.isAlone())),
        roster.members().stream()
            .map(member -> Columns.device(member, evidence.notary().memberId(), 0, from))
            .toList(),
        List.of(),
        events.finish(),
        Columns.faults(evidence.knownFaults()),
        List.of(),
        List.of());
  }

  /** Whether one of its secrets, or its record, is at or below a path. */
  private static boolean concerns(Run run, String path) {
    String folder = ("/" + path + "/").replaceAll("/(\\.?/)+", "/");
    return Stream.concat(run.secrets().stream().map(Run.Secret::path), Stream.of(run.buildRecord()))
        .anyMatch(own -> (own + "/").startsWith(folder));
  }

  private static Set<String> membersCalled(String device, Roster roster) throws VaultException {
    Set<String> found = new HashSet<>();
    for (Member member : roster.members()) {
      if (Columns.nameOf(member).equals(device)
          || (device.length() >= 4 && member.id().startsWith(device.toLowerCase(Locale.ROOT)))) {
        found.add(member.id());
      }
    }
    if (found.isEmpty()) {
      throw new VaultException(Messages.get("device.unknown", device));
    }
    return found;
  }

  private static List<Act> acts(
      Roster roster, @Nullable Long since, @Nullable Set<String> members) {
    List<Act> acts = new ArrayList<>();
    for (Member member : roster.members()) {
      acts.add(new Act(member, false, member.added()));
      if (member.revoked() instanceof Member.Act act) {
        acts.add(new Act(member, true, act));
      }
    }
    acts.removeIf(
        one ->
            (since != null && History.micros(one.act.time()) < since)
                || (members != null && !members.contains(one.act.by())));
    acts.sort(Comparator.comparing(one -> one.act.time()));
    return acts;
  }
}
