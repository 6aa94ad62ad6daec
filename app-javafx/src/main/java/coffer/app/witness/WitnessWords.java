package coffer.app.witness;

import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.fs.WitnessState;
import coffer.mount.Text;
import java.time.Instant;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How a vault stands with its witness, as the window says it. */
public final class WitnessWords {
  private WitnessWords() {}

  public static String standing(WitnessState state) {
    if (state.unreachableSince() instanceof String since
        && state.state() != WitnessState.State.ALERT) {
      return Strings.get(
          state.untold() ? "witness.unreachable.untold" : "witness.unreachable", time(since));
    }
    String asOf = time(state.answered());
    return switch (state.state()) {
      case CURRENT -> Strings.get("witness.current", asOf);
      case UNREAD -> Strings.get("witness.unread", asOf);
      case PARTIAL -> Strings.get("witness.partial", silent(state));
      case BEHIND -> Strings.get("witness.behind");
      case ALERT -> Strings.get("witness.alert");
      case UNREACHABLE, UNASKED ->
          asOf.isEmpty() ? Strings.get("witness.unasked") : Strings.get("witness.earlier", asOf);
    };
  }

  /** After a check that has found every file as it should be. */
  public static String checked(WitnessState state) {
    return state.state() == WitnessState.State.CURRENT
        ? Strings.get("witness.everything", time(state.answered()))
        : standing(state);
  }

  /** Empty if the witness has nothing to say of that member. */
  public static String of(String memberId, WitnessState state) {
    return state.devices().stream()
        .filter(device -> device.id().equals(memberId))
        .map(device -> (heard(device) + " " + unlocked(device)).strip())
        .collect(Collectors.joining());
  }

  private static String heard(WitnessState.Device device) {
    if (device.missingSince() != null) {
      return Strings.get("witness.missing", time(device.missingSince()));
    } else if (device.self() || device.reader()) {
      return "";
    }
    return device.lastHeard() != null
        ? Strings.get("witness.heard", time(device.lastHeard()))
        : Strings.get("witness.silent");
  }

  private static String unlocked(WitnessState.Device device) {
    if (!device.needsWitness()) {
      return "";
    }
    return device.lastUnlock() != null
        ? Strings.get("witness.unlocked", time(device.lastUnlock()), device.wrongPasswords())
        : Strings.get("witness.notUnlocked", device.wrongPasswords());
  }

  private static String silent(WitnessState state) {
    return state.devices().stream()
        .filter(WitnessState.Device::isSilent)
        .map(device -> Text.printable(device.name()))
        .collect(Collectors.joining(", "));
  }

  private static String time(@Nullable String iso) {
    return iso == null ? "" : Words.time(Instant.parse(iso));
  }
}
