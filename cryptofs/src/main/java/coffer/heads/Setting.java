package coffer.heads;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.Board;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.internal.Signatures;
import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Http;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which witness a vault has, as a roster record says it. */
public record Setting(String url, String key, boolean strict) {
  public static final int MAX_URL = 512;

  /** What a board calls it. */
  public static final String NAME = "witness";

  private static final Comparator<Setting> STRICTNESS =
      Comparator.comparing(Setting::strict).thenComparing(Setting::key).thenComparing(Setting::url);

  public Setting {
    url = Http.normalize(url);
    Hex.require(key, Crypto.KEY_SIZE);
  }

  /** Among settings that did not know of each other, the strictest wins. */
  public static Optional<Setting> of(Roster roster) {
    if (roster.board() instanceof Board board && !board.setting(NAME).isEmpty()) {
      return board.setting(NAME).stream().flatMap(value -> decode(value).stream()).max(STRICTNESS);
    }
    if (roster.records().stream().allMatch(record -> record.witnessSetting().isEmpty())) {
      return Optional.empty();
    }
    Set<RosterRecord> standing = roster.standing();
    return roster
        .newest(record -> standing.contains(record) && record.witnessSetting().isPresent())
        .stream()
        .flatMap(record -> decode(record.witnessSetting().orElseThrow()).stream())
        .max(STRICTNESS);
  }

  /** Null stands for no witness. */
  public static byte[] encode(@Nullable Setting setting) {
    return (setting == null ? "{}" : Wire.JSON.toJson(setting)).getBytes(UTF_8);
  }

  WitnessClient client(Duration patience) {
    return new WitnessClient(new Http(url, patience), key, Signatures::verify);
  }

  public static Optional<Setting> decode(byte[] bytes) {
    try {
      return Optional.of(Wire.parse(new String(bytes, UTF_8), Setting.class));
    } catch (IllegalArgumentException _) {
      return Optional.empty(); // It names no witness.
    }
  }
}
