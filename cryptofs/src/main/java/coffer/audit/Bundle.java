package coffer.audit;

import coffer.heads.Comparison;
import coffer.heads.Contact;
import coffer.heads.Setting;
import coffer.internal.JsonFormats;
import coffer.journal.Envelope;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import coffer.vault.Witness;
import coffer.witness.WitnessException;
import com.google.common.base.CharMatcher;
import com.google.gson.JsonParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The public part of a journal, which anyone can verify. Programs depend on it as JSON, in which
 * all bytes are in hex.
 *
 * @param signingKeys by member id; only a convenience, since the roster has them too
 */
public record Bundle(
    int cofferBundle,
    String vaultId,
    Map<String, String> signingKeys,
    List<String> roster,
    List<String> envelopes) {
  public static final int MAX_SIZE = 16 << 20;

  private static final int FORMAT = 1;
  private static final int MAX_VALUES = 50_000;
  private static final HexFormat HEX = HexFormat.of();

  /** A stream's envelopes, from sequence number {@code first} to {@code last}. */
  public record Chain(
      String device,
      String deviceName,
      String state,
      String stream,
      long first,
      long last,
      String lastHash) {}

  /** What a bundle shows. It holds if there are no faults. */
  public record Findings(String vaultId, int envelopes, List<Chain> chains, List<String> faults) {}

  static Bundle of(Roster roster, List<Envelope> envelopes) {
    return new Bundle(
        FORMAT,
        roster.vaultId(),
        keysOf(roster),
        roster.records().stream()
            .sorted(
                // Of several foundings of a board, the first is the one that is followed.
                Comparator.comparing(
                        (RosterRecord record) ->
                            roster.board() == null
                                || !roster.board().founding().equals(record.id()))
                    .thenComparing(record -> HEX.formatHex(record.bytes())))
            .map(record -> HEX.formatHex(record.bytes()))
            .toList(),
        envelopes.stream().map(envelope -> HEX.formatHex(envelope.encode())).toList());
  }

  public static Bundle parse(String json) throws VaultException {
    if (json.length() > MAX_SIZE || CharMatcher.is(',').countIn(json) > MAX_VALUES) {
      throw new VaultException(
          "That is larger than any bundle: over 16 MiB, or 50,000 values. Ask for a new one.");
    }
    Bundle bundle;
    try {
      bundle = JsonFormats.READABLE.fromJson(json, Bundle.class);
    } catch (JsonParseException _) {
      throw notOne();
    }
    if (bundle != null && bundle.cofferBundle > FORMAT) {
      throw new VaultException("This bundle is from a newer Coffer. Upgrade, and try again.");
    }
    if (bundle == null
        || bundle.cofferBundle != FORMAT
        || Stream.of(bundle.vaultId, bundle.signingKeys, bundle.roster, bundle.envelopes)
            .anyMatch(Objects::isNull)
        || !bundle.vaultId.matches("[0-9a-f]{64}")) {
      throw notOne();
    }
    return bundle;
  }

  public String toJson() {
    return JsonFormats.READABLE.toJson(this) + '\n';
  }

  /** Needs no vault and no key, and trusts nothing but the id, which the caller has to compare. */
  public Findings verify() throws VaultException {
    List<String> faults = new ArrayList<>();
    Roster members = readRoster(faults);
    Map<String, NavigableMap<Long, Envelope>> streams = new TreeMap<>();
    Set<String> checkpointers = new HashSet<>();
    for (int i = 0; i < envelopes.size(); i++) {
      byte[] bytes = bytes(envelopes.get(i));
      Envelope envelope = bytes.length == Envelope.SIZE ? Envelope.parse(bytes).orElse(null) : null;
      String problem = envelope == null ? "is malformed" : problemWith(envelope, members);
      if (envelope != null && problem == null) {
        var stream = streams.computeIfAbsent(streamOf(envelope), _ -> new TreeMap<>());
        if (stream.putIfAbsent(envelope.sequence(), envelope) != null) {
          problem = "has the place of another in its chain";
        } else if (envelope.checkpoint()) {
          checkpointers.add(envelope.member());
        }
      }
      if (problem != null) {
        faults.add("envelope " + (i + 1) + " " + problem);
      }
    }
    List<Chain> chains = new ArrayList<>();
    streams.values().forEach(stream -> chains.add(follow(stream, members, checkpointers, faults)));
    return new Findings(vaultId, envelopes.size(), chains, faults);
  }

  /**
   * What a bundle lacks of all that a witness knows.
   *
   * @param silent the names of the active devices that have told it nothing
   * @param time the witness's, in ISO 8601
   */
  public record Witnessed(List<String> faults, List<String> silent, String time) {}

  /**
   * For a bundle that has been verified.
   *
   * @param token null for the one that this device keeps, if it is a member
   */
  public Witnessed holdAgainst(Witness.Address witness, @Nullable String token, DeviceHome home)
      throws VaultException {
    Setting at = new Setting(witness.url(), witness.key(), false);
    String readToken =
        Optional.ofNullable(token)
            .or(() -> new Contact(home.vault(vaultId)).readToken(at))
            .filter(given -> given.matches("[0-9a-f]{64}"))
            .orElseThrow(
                () ->
                    new VaultException(
                        Reason.USAGE,
                        "That takes the vault's token for this witness. Ask a member for what"
                            + " `coffer witness show --token` prints, and give it with"
                            + " --witness-token-file."));
    List<Envelope> all =
        envelopes.stream().flatMap(text -> Envelope.parse(bytes(text)).stream()).toList();
    try {
      Comparison found = Comparison.of(at, readToken, readRoster(new ArrayList<>()), all);
      return new Witnessed(
          found.faults(), found.silent().stream().map(Member::label).toList(), found.time());
    } catch (WitnessException e) {
      throw new VaultException(
          "The witness at " + at.url() + " " + e.getMessage() + ". Try again later.");
    }
  }

  static String streamOf(Envelope envelope) {
    return envelope.stream().toString().replace("-", "");
  }

  private Roster readRoster(List<String> faults) throws VaultException {
    List<RosterRecord> records =
        roster.stream().flatMap(text -> RosterRecord.of(bytes(text)).stream()).toList();
    Roster read;
    try {
      read = Roster.verify(vaultId, records);
    } catch (EnclaveException _) {
      throw new VaultException(
          Reason.DAMAGED,
          "The bundle's roster is not that of the vault which it names, or is from a newer Coffer."
              + " Ask for a new bundle.");
    }
    if (read.records().size() != roster.size()) {
      faults.add("a record of the roster is forged, or lacks one that it follows");
    }
    if (!keysOf(read).equals(signingKeys)) {
      faults.add("the public keys are not those of the roster");
    }
    return read;
  }

  private @Nullable String problemWith(Envelope envelope, Roster members) {
    Optional<Member> author = members.member(envelope.member());
    if (!envelope.vaultId().equals(vaultId)) {
      return "is of another vault";
    }
    if (author.isEmpty()) {
      return "is signed by no member";
    }
    if (!envelope.isSignedBy(author.get().signingKey())) {
      return "has a forged signature";
    }
    if (members.mayWrite(envelope.member()) || members.pinned().contains(envelope.hash())) {
      return null;
    }
    return author.get().isActive()
        ? "is by a device that may only read"
        : "is by a revoked device, and its revocation does not accept it";
  }

  /** A device removes only its own oldest segments, and only once it has written a checkpoint. */
  private static Chain follow(
      NavigableMap<Long, Envelope> stream,
      Roster members,
      Set<String> checkpointers,
      List<String> faults) {
    Envelope first = stream.firstEntry().getValue();
    String name = "chain " + streamOf(first);
    if (first.sequence() == 1
        ? !first.previous().matches("0+")
        : !checkpointers.contains(first.member())) {
      faults.add(name + " lacks its start, and no checkpoint stands for that");
    }
    Envelope last = first;
    for (Envelope next : stream.tailMap(first.sequence(), false).values()) {
      if (next.sequence() != last.sequence() + 1) {
        faults.add(name + " lacks segment " + (last.sequence() + 1));
      } else if (!next.previous().equals(last.hash()) || !next.member().equals(last.member())) {
        faults.add(name + " is broken before segment " + next.sequence());
      }
      last = next;
    }
    Member author = members.member(first.member()).orElseThrow();
    return new Chain(
        author.id(),
        author.name(),
        author.state().toString(),
        streamOf(first),
        first.sequence(),
        last.sequence(),
        last.hash());
  }

  private static Map<String, String> keysOf(Roster roster) {
    Map<String, String> keys = new TreeMap<>();
    roster.members().forEach(member -> keys.put(member.id(), member.signingKey()));
    return keys;
  }

  /** None unless it is hex. */
  private static byte[] bytes(@Nullable String hex) {
    try {
      return HEX.parseHex(Objects.toString(hex, ""));
    } catch (IllegalArgumentException _) {
      return new byte[0];
    }
  }

  private static VaultException notOne() {
    return new VaultException(
        "That is not a bundle, or not a whole one. `coffer audit VAULT --export FILE` makes one.");
  }
}
