package coffer.sync.round;

import coffer.internal.ClientFiles;
import coffer.sgx.internal.Messages;
import coffer.sync.local.Layout;
import coffer.sync.remote.Remote;
import coffer.sync.remote.Remote.Item;
import coffer.vault.Mode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The remote is not this vault's. Nothing has been changed on either side. */
public final class WrongRemote extends IOException {
  private WrongRemote(String message) {
    super(message);
  }

  static WrongRemote anotherVault() {
    return new WrongRemote(Messages.get("remote.otherVault"));
  }

  /** The mode of the vault that a remote holds, if it holds one. */
  public static Optional<Mode> modeOf(Remote remote) throws IOException {
    List<Item> items = new ArrayList<>();
    remote.listTop(List.of("roster"), items::add);
    return modeOf(items);
  }

  /**
   * Refuses what a listing of the top shows not to be ours, or empty. Returns whether it holds a
   * vault.
   *
   * @param ownRoster the names of the roster records here
   */
  static boolean check(Remote remote, List<Item> items, boolean sealed, Set<String> ownRoster)
      throws IOException {
    Optional<Mode> mode = modeOf(items);
    Set<String> roster = roster(items);
    if ((mode.isPresent() && (mode.get() == Mode.SEALED) != sealed)
        || (!roster.isEmpty()
            && !ownRoster.isEmpty()
            && ownRoster.stream().noneMatch(roster::contains))) {
      throw anotherVault();
    }
    if (mode.isEmpty()) {
      List<Item> top = new ArrayList<>();
      remote.list(List.of(""), top::add);
      if (top.stream().anyMatch(WrongRemote::isForeign)) {
        throw new WrongRemote(Messages.get("remote.otherFiles"));
      }
    }
    return mode.isPresent();
  }

  private static Optional<Mode> modeOf(List<Item> items) {
    if (items.stream().anyMatch(item -> item.path().equals(Layout.SEALED_ID))
        || !roster(items).isEmpty()) {
      return Optional.of(Mode.SEALED);
    }
    boolean other = items.stream().anyMatch(item -> item.path().equals(Layout.CRYPTOMATOR_ID));
    return other ? Optional.of(Mode.CRYPTOMATOR) : Optional.empty();
  }

  private static Set<String> roster(List<Item> items) {
    return items.stream()
        .map(Item::path)
        .filter(path -> Layout.kindOf(path) == Layout.Kind.ROSTER)
        .collect(Collectors.toSet());
  }

  private static boolean isForeign(Item item) {
    String name = item.path();
    return !name.equals(Layout.DATA)
        && !name.equals(NoteFiles.FOLDER)
        && !name.equals(Layout.HISTORY)
        && !Layout.RECORD_FOLDERS.contains(name)
        && Layout.kindOf(name) == null
        && !name.endsWith(".partial")
        && !ClientFiles.isMarker(name);
  }
}
