package coffer.heads;

import coffer.sgx.Roster;
import coffer.sgx.SealedCryptor;
import coffer.witness.Guard;
import coffer.witness.Head;
import coffer.witness.Order;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A member with a changed Coffer, which tells the witness whatever its keys can sign. */
public final class Rogue {
  private final Setting at;
  private final Signer signer;
  private final WitnessClient client;
  private final String read;

  public Rogue(Roster roster, String id, SealedCryptor unlocked) {
    at = Setting.of(roster).orElseThrow();
    signer = Signer.device(roster.member(id).orElseThrow(), unlocked);
    client = new WitnessClient(at.url(), at.key());
    read = Tokens.toRead(signer.writeToken(at));
  }

  /** What shuts each lock for now, by its member's key. */
  public Map<String, String> tokens() throws Exception {
    Map<String, String> tokens = new HashMap<>();
    for (Wire.LockState lock : client.heads(read).locks()) {
      tokens.put(lock.member(), new Shutter(client, at, signer).token(lock).orElseThrow());
    }
    return tokens;
  }

  /** With the token, with its vote, and with its vote after naming itself the whole board. */
  public void attackEveryLock(Map<String, String> tokens) throws Exception {
    String vault = Tokens.address(read);
    List<String> self = List.of(Guard.name(signer.member().signingKey()));
    Guard own = new Guard(List.of(new Guard.Quorum(1, self, List.of())), self);
    for (Wire.LockState lock : client.heads(read).locks()) {
      String token = tokens.getOrDefault(lock.member(), Shutter.NO_TOKEN);
      Wire.About about = client.info();
      client.shut(about.sealingKey(), new Wire.Shut(vault, lock.member(), token));
      for (Order.Signed order :
          List.of(
              signer.order(Order.GUARD, vault, lock.member(), about.time(), own),
              signer.order(Order.SHUT, vault, lock.member(), about.time() + 1000, null))) {
        client.shut(about.sealingKey(), new Wire.Shut(vault, lock.member(), token, order));
      }
    }
  }

  public void claimARevocation() throws Exception {
    String key = signer.member().signingKey();
    long last =
        client.heads(read).heads().stream()
            .map(held -> held.head().read())
            .filter(head -> head.member().equals(key))
            .mapToLong(Head::counter)
            .sum();
    List<String> made = List.of("%064x".formatted(last));
    Report report = new Report(made, made, List.of(), false, List.of(), List.of());
    Head head =
        new Head(
            Tokens.address(read),
            key,
            last,
            last + 1,
            Wire.JSON.toJsonTree(report).getAsJsonObject());
    client.post(signer.writeToken(at), head.sign(signer.sign()), null);
  }
}
