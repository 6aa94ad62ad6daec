package coffer.app.conflicts;

import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.core.Words;
import coffer.app.internal.VaultForm;
import coffer.app.ui.Findings;
import coffer.app.vaults.Access;
import coffer.app.vaults.HistoryRoom;
import coffer.app.vaults.VaultModel;
import coffer.mount.Conflict;
import coffer.mount.Histories;
import coffer.mount.PlainPaths;
import coffer.mount.Text;
import coffer.vault.VaultException;
import com.google.common.base.Ascii;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Ends a conflict, through the unlocked folder. */
final class ConflictModel extends VaultForm {
  /** What stays. */
  public enum Keep {
    ORIGINAL,
    COPY,
    BOTH
  }

  private final Conflict conflict;
  // What both versions were like when the user was asked.
  private volatile List<String> asked = List.of();
  private volatile boolean closed;

  public ConflictModel(VaultModel vault, Conflict conflict, Services services) {
    super(vault, services);
    this.conflict = conflict;
  }

  /** For example, "laptop, 14:02". */
  public static String origin(Conflict.Side side) {
    String computer =
        side.computer() == null ? Strings.get("conflict.unknown") : Text.printable(side.computer());
    return side.time() == null
        ? computer
        : Strings.get("conflict.origin", computer, Words.time(side.time()));
  }

  public void open() {
    for (Conflict.Side side :
        Stream.concat(Stream.ofNullable(conflict.original()), Stream.of(conflict.copy()))
            .toList()) {
      try {
        Path file = vault.shown(side.path());
        services.run(() -> services.fileManager().open(file), () -> {});
      } catch (VaultException e) {
        notice(e.getMessage());
      }
    }
  }

  /** Tells whether the history would keep the version that is to go. */
  void askHistory(Conflict.Side going, Consumer<Boolean> kept) {
    HistoryRoom room =
        new HistoryRoom(
            new Histories(services.home(), vault.path(), Access.WHILE_UNLOCKED), services.home());
    progress.attempt(
        () -> {
          Path mount = vault.shown("");
          Path file = vault.shown(going.path());
          progress.fetch(
              () -> {
                asked = looks(mount);
                return room.keeps(going.path(), file.toFile().length());
              },
              kept);
        });
  }

  public void keep(Keep keep, Runnable done) {
    progress.attempt(
        () -> {
          Path mount = vault.shown("");
          change(
              () -> resolve(keep, mount),
              said -> {
                briefly(said);
                vault.refresh();
                done.run();
              },
              _ -> {});
        });
  }

  @Override
  public void close() {
    super.close();
    closed = true;
  }

  private String resolve(Keep keep, Path mount) throws VaultException {
    Path copy = PlainPaths.parse(mount + conflict.copy().path());
    try {
      if (keep == Keep.BOTH) {
        String name = freeName(mount);
        Files.move(copy, PlainPaths.parse(mount + name));
        return Strings.get("conflict.keptBoth", Findings.shown(name));
      }
      String path = Objects.requireNonNull(conflict.original()).path();
      Path original = PlainPaths.parse(mount + path);
      if (Files.isDirectory(copy, LinkOption.NOFOLLOW_LINKS)
          || Files.isDirectory(original, LinkOption.NOFOLLOW_LINKS)) {
        throw new VaultException(Strings.get("conflict.folder"));
      }
      requireReadable(keep == Keep.COPY ? copy : original);
      // Only now, since reading a large file takes long.
      if (closed) {
        throw new VaultException(Strings.get("cancelled"));
      } else if (!looks(mount).equals(asked)) {
        throw new VaultException(Strings.get("conflict.changed"));
      }
      if (keep == Keep.COPY) {
        Files.move(copy, original, StandardCopyOption.ATOMIC_MOVE);
      } else {
        Files.delete(copy);
      }
      return Strings.get("conflict.kept", Findings.shown(path));
    } catch (IOException e) {
      throw VaultException.failed(
          Strings.get("cannot.change", Findings.shown(conflict.copy().path())), e);
    }
  }

  /** The other version must not go for one that is damaged, or has gone meanwhile. */
  private static void requireReadable(Path file) throws IOException {
    if (!Files.isSymbolicLink(file)) {
      Files.copy(file, OutputStream.nullOutputStream());
    }
  }

  private List<String> looks(Path mount) {
    return Stream.of(Objects.requireNonNull(conflict.original()), conflict.copy())
        .map(side -> PlainPaths.parse(mount + side.path()).toFile())
        .map(file -> file.length() + " " + file.lastModified())
        .toList();
  }

  private String freeName(Path mount) {
    String by =
        conflict.copy().computer() instanceof String computer
            ? computer.replaceAll("[^\\p{L}\\p{N} ._-]", "")
            : "";
    String remark = by.isBlank() ? Strings.get("conflict.other") : Ascii.truncate(by, 16, "");
    String name = conflict.copyCalled(" (" + remark + ")");
    for (int number = 2;
        Files.exists(PlainPaths.parse(mount + name), LinkOption.NOFOLLOW_LINKS);
        number++) {
      name = conflict.copyCalled(" (" + remark + " " + number + ")");
    }
    return name;
  }
}
