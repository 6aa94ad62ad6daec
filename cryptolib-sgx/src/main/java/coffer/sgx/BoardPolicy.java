package coffer.sgx;

import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Sets;
import java.util.Set;

/**
 * Who votes on a vault's changes, by member id.
 *
 * @param approvals how many have to agree: a majority of the members
 * @param vetoes those of them that have to be among these
 */
public record BoardPolicy(int approvals, Set<String> members, Set<String> vetoes) {
  public static final int MOST_MEMBERS = 32;

  public BoardPolicy {
    members = ImmutableSortedSet.copyOf(members);
    vetoes = ImmutableSortedSet.copyOf(vetoes);
  }

  public boolean isMetBy(Set<String> voters) {
    return voters.containsAll(vetoes) && Sets.intersection(members, voters).size() >= approvals;
  }
}
