package coffer.cli;

import coffer.mount.PasswordSource;
import coffer.mount.Syncs;
import coffer.mount.Text;
import coffer.sync.SyncReport;
import coffer.sync.SyncStatus;
import coffer.sync.round.Round.Scope;
import coffer.vault.VaultException;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How the commands tell of sync. */
final class SyncOutput {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  record Status(
      String remote,
      SyncStatus.State state,
      long pendingFiles,
      long pendingBytes,
      @Nullable String lastSynced,
      @Nullable String error,
      @Nullable String waiting,
      List<SyncStatus.Repair> repairs) {
    static Status of(SyncStatus all) {
      return new Status(
          all.remote(),
          all.state(),
          all.pendingFiles(),
          all.pendingBytes(),
          all.lastSynced(),
          all.error(),
          all.waiting(),
          all.repairs());
    }
  }

  private SyncOutput() {}

  /** Syncs once, with progress, and fails unless all is in step. */
  static void run(Syncs syncs, Scope scope, @Nullable PasswordSource password, boolean json)
      throws VaultException {
    SyncReport report = withProgress(syncs, scope, password);
    if (json) {
      Json.print(toJson(report));
    }
    sayDone(report);
    report.requireDone();
    String waiting = report.status().waiting();
    Coffer.say(waiting != null ? waiting : "Up to date with " + report.status().remote() + ".");
  }

  static SyncReport withProgress(Syncs syncs, Scope scope, @Nullable PasswordSource password)
      throws VaultException {
    try (ProgressBar bar = new ProgressBar("Syncing", "Looking for changes...")) {
      return syncs.sync(scope, password, bar);
    }
  }

  /** For each change of how a watched vault stands. */
  static void ofWatch(SyncReport report, boolean json) {
    if (json) {
      System.out.println(Json.line(toJson(report)));
    }
    sayDone(report);
    Coffer.say(describe(Status.of(report.status()), /* idle= */ false));
  }

  static void printIf(boolean json, Syncs syncs) throws VaultException {
    if (json) {
      Json.print(syncs.status().map(Status::of).map(Json::tree).orElse(JsonNull.INSTANCE));
    }
  }

  /** For example {@code 3 files (1.5 MB)}. */
  static String unsent(SyncStatus status) {
    return unsent(status.pendingFiles(), status.pendingBytes());
  }

  private static String unsent(long files, long bytes) {
    return Text.count(files, "file") + " (" + Text.size(bytes) + ")";
  }

  /** A sentence to add, or nothing. */
  static String unsentIfKnown(Syncs syncs) {
    try {
      Optional<SyncStatus> status = syncs.status().filter(now -> now.pendingFiles() > 0);
      return status.map(now -> " Not uploaded: " + unsent(now) + ".").orElse("");
    } catch (VaultException _) {
      return ""; // A damaged link can still be undone.
    }
  }

  /** In one line. {@code idle} if no mount syncs it. */
  static String describe(Status status, boolean idle) {
    String state =
        switch (status.state()) {
          case SYNCED -> "up to date";
          case SYNCING -> idle || status.pendingFiles() > 0 ? "not up to date" : "syncing";
          case OFFLINE -> "offline";
          case PAUSED -> "paused";
          case ERROR -> "stopped";
        };
    String why = status.error() != null ? status.error() : status.waiting();
    return state
        + (status.pendingFiles() > 0
            ? "; " + unsent(status.pendingFiles(), status.pendingBytes()) + " to upload"
            : "")
        + (status.lastSynced() == null ? "" : "; last in step at " + status.lastSynced())
        + (why == null ? "" : ". " + why);
  }

  private static void sayDone(SyncReport report) {
    SyncReport.Counts counts = report.counts();
    report
        .repairs()
        .forEach(one -> Coffer.say("Warning: " + one.storedPath() + ": " + one.problem() + "."));
    long unnamed = counts.repaired() - report.repairs().size();
    if (unnamed > 0) {
      Coffer.say("Warning: and " + unnamed + " more like those.");
    }
    List<String> parts = new ArrayList<>();
    add(parts, counts.uploaded(), "uploaded");
    add(parts, counts.downloaded(), "downloaded");
    add(parts, counts.removedThere(), "removed there");
    add(parts, counts.removedHere(), "removed here");
    if (!parts.isEmpty()) {
      Coffer.say("Files and folders: " + String.join(", ", parts) + ".");
    }
    if (counts.conflicts() > 0) {
      Coffer.say(
          "Kept both versions of %s that two computers had changed. `coffer status` names them while the vault is unlocked, and `coffer check` always."
              .formatted(Text.count(counts.conflicts(), "file")));
    }
  }

  private static void add(List<String> parts, long count, String what) {
    if (count > 0) {
      parts.add(count + " " + what);
    }
  }

  /** The status, with the counts beside its keys. Programs depend on it. */
  private static JsonObject toJson(SyncReport report) {
    JsonObject all = Json.tree(Status.of(report.status())).getAsJsonObject();
    Json.tree(report.counts()).getAsJsonObject().asMap().forEach(all::add);
    return all;
  }
}
