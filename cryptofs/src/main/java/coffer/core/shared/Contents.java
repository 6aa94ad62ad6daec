package coffer.core.shared;

import coffer.core.records.Cut;
import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.RecordIndex;
import coffer.core.records.Recorded;
import coffer.core.shared.Assembly.Supply;
import coffer.core.shared.Blocks.Span;
import coffer.core.shared.LocalVersions.Local;
import coffer.core.shared.Piece.Part;
import coffer.core.shared.PieceIndex.Found;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.EntryName;
import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.History.Refusal;
import coffer.journal.Change.Action;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Place;
import com.google.common.base.Suppliers;
import com.google.common.hash.HashFunction;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Knows where the blocks of recorded versions may be: in the vault's files, in pieces, or here. */
public final class Contents {
  private final Storage storage;
  private final View view;
  private final RecordIndex index;
  private final PieceIndex pieces;
  private final HistoryFolder folder;
  private final LocalVersions local;
  private final Supplier<HashFunction> tailHash;

  Contents(
      Storage storage,
      View view,
      RecordIndex index,
      PieceIndex pieces,
      HistoryFolder folder,
      LocalVersions local) {
    this.storage = storage;
    this.view = view;
    this.index = index;
    this.pieces = pieces;
    this.folder = folder;
    this.local = local;
    tailHash = Suppliers.memoize(() -> Tail.hashFunction(storage.format.cryptor()));
  }

  public Assembly open(Version version) {
    long file = version.fileId();
    return new Assembly(
        storage,
        tailHash,
        version,
        List.of(() -> stored(file), () -> shared(file), () -> kept(file), () -> copies(file)));
  }

  /** Whether both can be read, and have the same plain bytes. */
  public boolean areAlike(Version one, Version other) throws IOException {
    if (one.equals(other) || one.size() != other.size() || one.kind() != other.kind()) {
      return one.equals(other);
    }
    try (Assembly first = open(one);
        Assembly second = open(other)) {
      ByteBuffer these = ByteBuffer.allocate((int) Math.min(one.size(), Version.BLOCK));
      ByteBuffer those = ByteBuffer.allocate(these.capacity());
      for (long at = 0; at < one.size(); at += these.capacity()) {
        first.read(at, these.clear());
        second.read(at, those.clear());
        if (!these.flip().equals(those.flip())) {
          return false;
        }
      }
      return true;
    } catch (Refusal _) {
      return false;
    }
  }

  /** Tells which of a file's versions the pieces make whole, without reading any. */
  public Predicate<Version> sharedOf(long fileId) throws IOException {
    List<Found> parts = pieces.partsOf(fileId);
    if (parts.isEmpty()) {
      return _ -> false;
    }
    Marks marks = new Marks(parts);
    versionsAt(fileId, Cut.NOW).forEach(marks::add);
    return marks::make;
  }

  /** The first of these snapshots that may need some of a part. */
  @Nullable Snapshot holderOf(Part part, List<Snapshot> snapshots) throws IOException {
    for (Snapshot snapshot : snapshots) {
      if (versionsAt(part.fileId(), snapshot.cut()).stream().anyMatch(part::serves)) {
        return snapshot;
      }
    }
    return null;
  }

  /** The versions of a file that any entry has in a cut. */
  private List<Version> versionsAt(long fileId, Cut cut) throws IOException {
    List<Version> found = new ArrayList<>();
    for (List<Recorded> records : index.entriesOf(fileId).values()) {
      Lives.at(records, cut).current().stream()
          .map(Life::version)
          .filter(version -> version.fileId() == fileId)
          .forEach(found::add);
    }
    return found;
  }

  private Supply stored(long fileId) throws IOException {
    List<Blocks> found = new ArrayList<>();
    for (Key key : List.copyOf(index.keysOf(fileId)).reversed()) {
      Directory directory = view.directories.withId(key.directoryId());
      try {
        if (view.names.decrypted(directory, key.name()) instanceof EntryName name
            && view.entries.find(directory, name) instanceof Entries.Existing there) {
          found.addAll(Blocks.ofWhole(storage.geometry, there.entry().payload()));
        }
      } catch (DamageException _) {
        // Another place may have it.
      }
    }
    return new Supply(found, List.of());
  }

  private Supply shared(long fileId) throws IOException {
    Supply supply = new Supply(new ArrayList<>(), new ArrayList<>());
    for (Found found : pieces.partsOf(fileId)) {
      supply.tails().addAll(found.part().tails());
      List<Span> spans = found.part().spans();
      for (Place place : spans.isEmpty() ? List.<Place>of() : folder.places(found.piece())) {
        supply.blocks().add(Blocks.of(place, found.part().header(), spans));
      }
    }
    return supply;
  }

  private Supply kept(long fileId) throws IOException {
    Supply supply = new Supply(new ArrayList<>(), new ArrayList<>());
    for (var entry : index.entriesOf(fileId).entrySet()) {
      Key key = entry.getKey();
      Directory directory = view.directories.withId(key.directoryId());
      Set<String> names = new LinkedHashSet<>(List.of(key.name()));
      for (Recorded record : entry.getValue()) {
        if (record instanceof Recorded.Changed change
            && change.change().action() == Action.DELETE
            && index.copies().nameOf(change.change().dot(), Cut.NOW) instanceof String copy) {
          names.add(copy);
        }
      }
      for (String encrypted : names) {
        if (view.names.decrypted(directory, encrypted) instanceof EntryName name) {
          for (Local version : local.of(new Spot(key.directoryId(), name.plain()), fileId)) {
            supply.blocks().addAll(version.blocks());
            supply.blocks().addAll(version.base());
            Optional.ofNullable(version.tail()).ifPresent(supply.tails()::add);
          }
        }
      }
    }
    return supply;
  }

  /** Conflict copies, which only a listing finds. */
  private Supply copies(long fileId) throws IOException {
    List<Blocks> found = new ArrayList<>();
    for (var entry : index.entriesOf(fileId).entrySet()) {
      Key key = entry.getKey();
      Directory directory = view.directories.withId(key.directoryId());
      if (Lives.at(entry.getValue(), Cut.NOW).current().size() > 1
          && directory.place().statIfExists() != null) {
        for (Listed listed : view.listings.all(directory, _ -> {})) {
          if (listed.isCopy() && listed.entry().name().encrypted().equals(key.name())) {
            found.addAll(Blocks.ofWhole(storage.geometry, listed.entry().payload()));
          }
        }
      }
    }
    return new Supply(found, List.of());
  }
}
