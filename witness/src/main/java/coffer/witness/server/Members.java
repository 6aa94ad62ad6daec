package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import coffer.witness.store.Store;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which vaults are registered, and which keys have a place in each. */
final class Members {
  private static final String VAULTS = "vault/";
  private static final long RECOUNT_MILLIS = 60_000;

  private final Store store;
  private final Limits limits;
  private final InstantSource clock;
  // Hashed, so that the time of a look-up says nothing about them.
  private final @Nullable Set<String> invitations;

  // Guarded by this. Other servers register too, so it is counted anew now and then.
  private long vaults;
  private long counted;

  Members(Store store, Limits limits, InstantSource clock) {
    this.store = store;
    this.limits = limits;
    this.clock = clock;
    this.invitations =
        limits.invitations() instanceof Set<String> codes
            ? codes.stream().map(Members::hash).collect(Collectors.toSet())
            : null;
  }

  /** The start of the keys of a vault's heads and locks. */
  static String rowsOf(String vault) {
    return "in/" + vault + "/";
  }

  /** Stands for a member's key in the store. */
  static String name(String member) {
    return hash(member).substring(0, 32);
  }

  void admit(String vault, String member, @Nullable String invite)
      throws WitnessException, IOException {
    String name = name(member);
    while (true) {
      String row = store.get(VAULTS + vault);
      List<String> names = row == null ? List.of() : List.of(row.split(" ", 0));
      if (names.contains(name)) {
        return;
      }
      if (names.size() >= limits.members()) {
        throw new WitnessException(Kind.TOO_MANY_MEMBERS);
      }
      if (row == null
          ? register(vault, name, invite)
          : store.swap(VAULTS + vault, row, row + " " + name)) {
        return;
      }
    }
  }

  synchronized long vaults() throws IOException {
    if (Math.abs(clock.millis() - counted) > RECOUNT_MILLIS) {
      vaults = store.count(VAULTS);
      counted = clock.millis();
    }
    return vaults;
  }

  private boolean register(String vault, String name, @Nullable String invite)
      throws WitnessException, IOException {
    if (invitations != null && (invite == null || !invitations.contains(hash(invite)))) {
      throw new WitnessException(Kind.NOT_INVITED);
    }
    synchronized (this) {
      if (vaults() >= limits.vaults()) {
        throw new WitnessException(Kind.TOO_MANY_VAULTS);
      }
      vaults++;
    }
    boolean made = false;
    try {
      made = store.swap(VAULTS + vault, null, name);
      return made;
    } finally {
      synchronized (this) {
        vaults -= made ? 0 : 1;
      }
    }
  }

  private static String hash(String text) {
    return Hex.of(Crypto.sha256(text.getBytes(UTF_8)));
  }
}
