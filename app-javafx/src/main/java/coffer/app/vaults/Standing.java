package coffer.app.vaults;

import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.fs.WitnessState;
import coffer.sync.SyncStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The one line that says how a vault stands, wherever it is shown. */
public record Standing(Tone tone, String line) {
  /** Only {@code GOOD} is green, and it means that all is uploaded and nothing is wrong. */
  public enum Tone {
    GOOD,
    MOVING,
    PLAIN,
    TROUBLE
  }

  /** {@code sync} is empty if Coffer does not sync the vault, or it is not {@code known} yet. */
  public static Standing of(
      VaultState state,
      List<Concern> concerns,
      Optional<SyncStatus> sync,
      Optional<String> client,
      boolean known) {
    boolean attention = concerns.stream().anyMatch(concern -> !concern.isDelay());
    if (state instanceof VaultState.Locked) {
      long unsent = sync.map(SyncStatus::pendingFiles).orElse(0L);
      if (attention) {
        return new Standing(Tone.TROUBLE, Strings.get("line.lockedAttention"));
      }
      return unsent > 0
          ? new Standing(Tone.TROUBLE, Strings.get("line.lockedUnsent"))
          : new Standing(Tone.PLAIN, state.label());
    }
    if (!(state instanceof VaultState.Unlocked(var status))) {
      boolean calm = state.isChanging() || state instanceof VaultState.Unknown;
      return new Standing(calm ? Tone.PLAIN : Tone.TROUBLE, state.label());
    }
    if (attention) {
      return new Standing(Tone.TROUBLE, Strings.get("line.attention"));
    } else if (status.readOnly() || !known) {
      return new Standing(Tone.PLAIN, state.label());
    } else if (sync.isPresent()
        && (sync.get().state() != SyncStatus.State.SYNCED || concerns.isEmpty())) {
      return of(sync.get());
    } else if (!concerns.isEmpty()) {
      return new Standing(Tone.MOVING, Strings.get("line.late"));
    }
    return new Standing(
        Tone.PLAIN,
        client
            .map(service -> Strings.get("line.client", service))
            .orElse(Strings.get("line.alone")));
  }

  /** A vault that has a witness is up to date only by that one's word. */
  Standing heldAgainst(WitnessState witness) {
    return tone == Tone.GOOD && witness.unreachableSince() != null
        ? new Standing(Tone.PLAIN, Strings.get("line.unwitnessed"))
        : this;
  }

  /** Syncing alone, whatever else needs attention. */
  public static Standing of(SyncStatus sync) {
    return switch (sync.state()) {
      case SYNCED -> new Standing(Tone.GOOD, Strings.get("line.synced"));
      case SYNCING -> new Standing(Tone.MOVING, Strings.get("line.syncing", sync.pendingFiles()));
      case OFFLINE ->
          new Standing(
              Tone.TROUBLE,
              sync.lastSynced() instanceof String last
                  ? Strings.get("line.offlineSince", Words.time(Instant.parse(last)))
                  : Strings.get("line.offline"));
      case PAUSED -> new Standing(Tone.TROUBLE, Strings.get("line.paused"));
      case ERROR -> new Standing(Tone.TROUBLE, Strings.get("line.attention"));
    };
  }
}
