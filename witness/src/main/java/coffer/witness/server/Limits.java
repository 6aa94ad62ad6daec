package coffer.witness.server;

import coffer.witness.Wire;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whom a witness serves, and how much.
 *
 * @param members of one vault, former ones included
 * @param rate requests a second from one address
 * @param vaultRate requests a second for one vault
 * @param invitations of which a new vault has to show one; null if any may register
 */
public record Limits(
    long vaults, int members, int rate, int vaultRate, @Nullable Set<String> invitations) {
  public static final long VAULTS = 100_000;
  public static final int RATE = 100;
  public static final int VAULT_RATE = 50;
  public static final Limits DEFAULT = new Limits(VAULTS, Wire.MAX_MEMBERS, RATE, VAULT_RATE, null);
}
