package coffer.sgx;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What the records of a vault in format 2 come to, besides its members.
 *
 * @param foundings the ids of the upgrade, and of each board since that one signer has set
 * @param policies several if they were set at once; a change then needs them all
 * @param readers revoked ones too
 * @param settings several of one name if they were set at once; the strictest should then count
 * @param proposals all that were among the records, decisions first and after their parents
 * @param missed the revocations of format 1 that the upgrade did not know of
 */
public record Board(
    List<String> foundings,
    List<BoardPolicy> policies,
    Set<String> readers,
    List<Proposal.SetSetting> settings,
    List<Proposal> proposals,
    List<Proposal> missed) {
  /** The id of the founding that is followed. */
  public String founding() {
    return foundings.getLast();
  }

  public boolean isMetBy(Set<String> voters) {
    return policies.stream().allMatch(policy -> policy.isMetBy(voters));
  }

  public boolean seats(String member) {
    return policies.stream().anyMatch(policy -> policy.members().contains(member));
  }

  /** Empty if the board has never set it. */
  public List<byte[]> setting(String name) {
    return settings.stream()
        .filter(setting -> setting.name().equals(name))
        .map(Proposal.SetSetting::value)
        .toList();
  }

  public Optional<Proposal> proposal(String id) {
    return proposals.stream().filter(proposal -> proposal.id().equals(id)).findFirst();
  }
}
