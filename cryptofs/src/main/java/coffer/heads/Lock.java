package coffer.heads;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.Roster;
import coffer.sgx.Slot;
import coffer.witness.Crypto;
import coffer.witness.Guard;
import coffer.witness.Hex;
import coffer.witness.Http;
import coffer.witness.Order;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The way to the share that a witness keeps of this device's slot. For one thread. */
public final class Lock implements Slot.Gate {
  /** What the slot holds of it. */
  private record Place(
      String url, String key, String sealingKey, String vault, String member, String id) {
    Place {
      url = Http.normalize(url);
      Hex.require(key, Crypto.KEY_SIZE);
      Hex.require(sealingKey, Crypto.KEY_SIZE);
      Hex.require(vault, Crypto.HASH_SIZE);
      Hex.require(member, Crypto.KEY_SIZE);
      Hex.require(id, Wire.LOCK_ID_SIZE);
    }
  }

  private final Place place;
  private final WitnessClient client;
  private final @Nullable Signer founder;
  private final @Nullable Guard guard;

  // One command may open a slot several times, which is one unlocking to the witness.
  private final Map<String, byte[]> shares = new HashMap<>();
  private @Nullable String proved;
  private @Nullable String next;

  private Lock(Place place, @Nullable Signer founder, Roster roster) {
    this.guard = Guards.of(roster);
    this.place = place;
    this.founder = founder;
    this.client = setting().client(WitnessClient.PATIENCE);
  }

  /** One that the witness makes when it is first asked for a share. */
  public static Lock fresh(Setting at, Signer signer, Roster roster) throws WitnessException {
    String sealingKey = at.client(WitnessClient.PATIENCE).info().sealingKey();
    String id = Hex.random(Wire.LOCK_ID_SIZE);
    return new Lock(
        new Place(
            at.url(), at.key(), sealingKey, signer.address(at), signer.member().signingKey(), id),
        signer,
        roster);
  }

  /**
   * Fails with an {@link IllegalArgumentException} if this Coffer cannot read it.
   *
   * @param roster says if that same witness has moved, and who is on the board
   */
  public static Lock decode(byte[] stored, Roster roster) {
    Setting current = Setting.of(roster).orElse(null);
    Place was = Wire.parse(new String(stored, UTF_8), Place.class);
    String url = current != null && current.key().equals(was.key) ? current.url() : was.url;
    return new Lock(
        new Place(url, was.key, was.sealingKey, was.vault, was.member, was.id), null, roster);
  }

  public byte[] encode() {
    return Wire.JSON.toJson(place).getBytes(UTF_8);
  }

  /** Does what it can of asking for the share while the password is stretched. */
  public void prepare() {
    client.prepare(place.sealingKey);
  }

  @Override
  public byte[] share(byte[] verifier) {
    String given = Hex.of(verifier);
    try {
      if (!shares.containsKey(given)) {
        shares.put(given, unlock(given, null));
        proved = given;
      }
      return Objects.requireNonNull(shares.get(given));
    } catch (WitnessException e) {
      throw new Slot.Refusal(e);
    }
  }

  @Override
  public byte[] nextShare(byte[] verifier) {
    String given = Hex.of(verifier);
    try {
      byte[] share =
          founder != null ? create(founder, given) : unlock(Objects.requireNonNull(proved), given);
      shares.put(given, share);
      next = given;
      return share;
    } catch (WitnessException e) {
      throw new Slot.Refusal(e);
    }
  }

  /** Once the new slot is stored: has the witness forget the verifier of the one before. */
  public void confirm() throws WitnessException {
    Arrays.fill(unlock(Objects.requireNonNull(next), null), (byte) 0);
  }

  /** Has the witness destroy the share. False if this device has no token for that. */
  public boolean shut(Signer signer) throws WitnessException {
    for (Wire.LockState lock : client.heads(signer.readToken(setting())).locks()) {
      if (lock.member().equals(place.member)) {
        return new Shutter(client, setting(), signer).shut(lock);
      }
    }
    return true;
  }

  public void wipe() {
    shares.values().forEach(share -> Arrays.fill(share, (byte) 0));
    shares.clear();
  }

  private byte[] create(Signer signer, String verifier) throws WitnessException {
    String token = signer.writeToken(setting());
    if (guard == null) {
      Wire.Latch latch = new Shutter(client, setting(), signer).newLatch(place.member);
      return client.lock(
          place.sealingKey, new Wire.NewLock(token, place.member, place.id, verifier, latch));
    }
    Wire.Latch none = new Wire.Latch(Hex.random(Crypto.HASH_SIZE), ""); // No token shuts it.
    Order.Signed order =
        signer.order(Order.LOCK, place.vault, place.member, client.info().time(), guard);
    return client.lock(
        place.sealingKey, new Wire.NewLock(token, place.member, place.id, verifier, none, order));
  }

  private byte[] unlock(String verifier, @Nullable String replacement) throws WitnessException {
    return client.unlock(
        place.sealingKey,
        new Wire.Unlock(place.vault, place.member, place.id, verifier, replacement, guard));
  }

  /** The witness that has the share. */
  public Setting setting() {
    return new Setting(place.url, place.key, false);
  }
}
