package coffer.app.vaults;

import coffer.app.core.Notices;
import coffer.app.core.Strings;
import coffer.fs.Alert;
import coffer.mount.MountStatus;
import coffer.mount.MountStatus.Warning;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells of what happens to a vault without the app. No plain name goes into a notification. */
final class VaultNotifier {
  // A sync can bring hundreds of conflicts, over many looks.
  private static final long PAUSE = Duration.ofMinutes(1).toNanos();

  private enum Topic {
    CONFLICT,
    DAMAGE,
    ALERT,
    OTHER
  }

  private final Notices notices;
  private final Set<Topic> untold = EnumSet.noneOf(Topic.class);
  private final Map<Topic, Long> told = new EnumMap<>(Topic.class);
  private List<Warning> seen = List.of();
  private List<Alert> alerts = List.of();
  private long process;

  VaultNotifier(Notices notices) {
    this.notices = notices;
  }

  void changed(String vault, VaultState before, VaultState now) {
    if (before instanceof VaultState.Unlocked && now instanceof VaultState.Crashed) {
      notices.announce(Strings.get("notify.crashed", vault), Strings.get("notify.crashed.text"));
    } else if (before instanceof VaultState.Unlocked && now instanceof VaultState.Locked) {
      notices.announce(Strings.get("notify.locked", vault), "");
    } else if (before instanceof VaultState.Unlocked && now instanceof VaultState.Paused) {
      notices.announce(Strings.get("notify.paused", vault), Strings.get("notify.paused.text"));
    } else if (before instanceof VaultState.Waiting && now instanceof VaultState.Locked) {
      notices.announce(Strings.get("notify.enrolled", vault), Strings.get("notify.enrolled.text"));
    }
  }

  void sees(String vault, MountStatus status) {
    if (status.pid() != process) {
      process = status.pid();
      seen = List.of();
      alerts = List.of();
      untold.clear();
      told.clear();
    }
    for (Warning warning : status.warnings()) {
      if (seen.stream().noneMatch(old -> isSame(old, warning))) {
        untold.add(topic(warning));
      }
    }
    if (status.alerts().stream().anyMatch(one -> !one.kind().isDelay() && !alerts.contains(one))) {
      untold.add(Topic.ALERT);
    } else if (status.alerts().isEmpty()) {
      untold.remove(Topic.ALERT); // It has ended before its turn came.
    }
    seen = status.warnings();
    alerts = status.alerts();
    long now = System.nanoTime();
    for (Topic topic : List.copyOf(untold)) {
      if (now - told.getOrDefault(topic, now - PAUSE) >= PAUSE) {
        untold.remove(topic);
        told.put(topic, now);
        notices.announce(
            Strings.get("notify." + topic, vault), Strings.get("notify." + topic + ".text"));
      }
    }
  }

  /** A conflict's words change whenever one of its versions does. */
  private static boolean isSame(Warning one, Warning other) {
    return (one.conflict() && other.conflict())
        ? one.storedPath().equals(other.storedPath()) && one.time().equals(other.time())
        : one.equals(other);
  }

  private static Topic topic(Warning warning) {
    return warning.conflict()
        ? Topic.CONFLICT
        : warning.storedPath().isEmpty() ? Topic.OTHER : Topic.DAMAGE;
  }
}
