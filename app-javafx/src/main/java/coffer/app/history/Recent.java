package coffer.app.history;

import coffer.app.core.Poll;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.core.Worker;
import coffer.app.ui.Findings;
import coffer.app.vaults.Access;
import coffer.app.vaults.VaultModel;
import coffer.internal.PlainNames;
import coffer.mount.RecentChanges;
import coffer.mount.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import org.jspecify.annotations.Nullable;

/** An unlocked vault's recent changes, for whichever tab shows them. Used on the UI thread only. */
public final class Recent {
  // What a change of the vault's folder stands for can take this long to be read.
  private static final Duration SETTLING = Duration.ofSeconds(10);

  /** Null until they are known. */
  public final ObjectProperty<@Nullable RecentChanges> changes = new SimpleObjectProperty<>();

  /** Why they could not be read; empty if they could. */
  public final StringProperty problem = new SimpleStringProperty("");

  private final VaultModel vault;
  private final Services services;
  private final Poll<RecentChanges> poll;
  private volatile long stamp;
  private volatile long stampSeen;
  private volatile long lastRead;

  public Recent(VaultModel vault, Services services) {
    this.vault = vault;
    this.services = services;
    poll =
        new Poll<>(
            services.worker(),
            Duration.ofSeconds(1),
            3,
            this::ask,
            this::show,
            failure -> problem.set(Words.plain(failure.getMessage())));
  }

  public void tick() {
    if (vault.status().isPresent()) {
      poll.tick();
    }
  }

  /** For what changes with no sign in the vault's folder, as the space of old versions does. */
  public void doubt() {
    lastRead = stampSeen;
  }

  /** For example, "laptop deleted Photos, 200 files". */
  public static String describe(RecentChanges.Group group) {
    String who =
        group.device().isEmpty()
            ? Strings.get("recent.somebody")
            : Text.printable(Words.plain(group.device()));
    String subject = shown(group.subject());
    int count = group.paths().size();
    String what;
    if (count == 1 && group.subject().equals(group.paths().getFirst())) {
      what = subject;
    } else if (group.subject().equals("/")) {
      what = Strings.get("recent.files", count);
    } else {
      what = Strings.get(group.whole() ? "recent.folder" : "recent.within", count, subject);
    }
    return Strings.capitalized(
        switch (group.deed()) {
          case ADDED -> Strings.get("recent.added", who, what);
          case CHANGED -> Strings.get("recent.changed", who, what);
          case DELETED -> Strings.get("recent.deleted", who, what);
          case RESTORED -> Strings.get("recent.restored", who, what);
          case MOVED ->
              count == 1
                  ? Strings.get("recent.movedOne", who, shown(group.oldPaths().getFirst()), what)
                  : Strings.get("recent.moved", who, what);
        });
  }

  /** The id in a conflict copy's name tells a person nothing. */
  private static String shown(String path) {
    String marker = Matcher.quoteReplacement(' ' + Strings.get("recent.conflict"));
    return Findings.shown(path.replaceAll(PlainNames.CONFLICT_MARKER, marker));
  }

  private Worker.Work<RecentChanges> ask() {
    Path path = vault.path();
    RecentChanges known =
        vault.kind.get().isSealed() && problem.get().isEmpty() ? changes.get() : null;
    return () -> {
      long now = path.resolve("journal").toFile().lastModified();
      if (now != stamp) {
        stamp = now;
        stampSeen = System.nanoTime();
      }
      if (known != null && lastRead - stampSeen > SETTLING.toNanos()) {
        return known;
      }
      lastRead = System.nanoTime();
      return RecentChanges.of(path, services.home(), Access.WHILE_UNLOCKED);
    };
  }

  private void show(RecentChanges found) {
    problem.set("");
    if (!found.equals(changes.get())) {
      changes.set(found);
    }
  }
}
