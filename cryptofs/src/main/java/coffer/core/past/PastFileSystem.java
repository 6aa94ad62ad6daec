package coffer.core.past;

import coffer.core.integrity.SealedAttributes;
import coffer.core.records.RecordedTree.Named;
import coffer.core.store.Directory;
import coffer.core.store.Storage;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Evidence;
import coffer.fs.Found;
import coffer.fs.Health;
import coffer.fs.History;
import coffer.fs.Locator;
import coffer.fs.Meter;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.fs.Origin;
import coffer.fs.OutsideChange;
import coffer.fs.SharedHistory;
import coffer.fs.StoreLimit;
import coffer.fs.TextCipher;
import coffer.fs.Verifier;
import coffer.journal.Attributes;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Space;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A vault as it was at one moment. It never changes, and can only be read. */
final class PastFileSystem extends CryptoFileSystem {
  private record Child(long parent, String name) {}

  final PastReader reader;
  final SealedAttributes sealing;

  /** That of the vault as it is, whose owner all has. */
  final Stat top;

  private final Storage storage;
  private final Closeable vault;
  private final PastNode root;
  private final PastNames names = new PastNames(this);

  // All guarded by the first.
  private final Map<Long, PastNode> byId = new HashMap<>();
  private final Map<Child, PastNode> byName = new HashMap<>();
  private long lastId = 1;

  PastFileSystem(PastReader reader, Storage storage, Stat top, Closeable vault) throws IOException {
    this.reader = reader;
    this.storage = storage;
    this.top = top;
    this.vault = vault;
    sealing = new SealedAttributes(storage.format.cryptor());
    root =
        new PastNode(
            this, 1, null, "", null, reader.ask(tree -> tree.attributesOf(Directory.ROOT_ID)));
  }

  Found reference(PastNode parent, Named entry) throws IOException {
    Attributes told = reader.ask(tree -> tree.attributesOf(entry));
    synchronized (byId) {
      PastNode node =
          byName.computeIfAbsent(
              new Child(parent.id(), entry.name()),
              _ -> new PastNode(this, ++lastId, parent, entry.name(), entry.life(), told));
      byId.put(node.id(), node);
      node.references++;
      return new Found(node, node.attributes());
    }
  }

  @Override
  public Node root() {
    return root;
  }

  @Override
  public Node node(long id) throws PosixException {
    synchronized (byId) {
      PastNode node = id == root.id() ? root : byId.get(id);
      if (node == null) {
        throw new PosixException(Errno.ESTALE);
      }
      return node;
    }
  }

  @Override
  public void forget(long id, long count) {
    synchronized (byId) {
      if (byId.get(id) instanceof PastNode node) {
        node.references -= count;
        if (node.references <= 0) {
          byId.remove(id);
          byName.remove(new Child(node.parent().id(), node.name));
        }
      }
    }
  }

  @Override
  public long[] surplusNodes(int kept) {
    return new long[0];
  }

  @Override
  public Namespace namespace() {
    return names;
  }

  @Override
  public boolean keepsAttributes() {
    return true;
  }

  @Override
  public void watch(Consumer<OutsideChange> listener) {}

  @Override
  public Optional<Verifier> verifier() {
    return Optional.empty();
  }

  @Override
  public List<Alert> alerts() {
    return List.of();
  }

  @Override
  public Origin.Known originsOf(String storedPath) {
    return Origin.Known.NOTHING;
  }

  @Override
  public Locator locator() {
    throw onlyRead();
  }

  @Override
  public void prepareToServe() {}

  @Override
  public void rescan() {}

  @Override
  public Space space() throws IOException {
    return storage.vault.space();
  }

  @Override
  public void sync(Node directory) {}

  @Override
  public void flush() {}

  @Override
  public void close() throws IOException {
    try (vault) {
      reader.close();
    }
  }

  @Override
  protected Health check(boolean repair, Meter meter) {
    throw onlyRead();
  }

  @Override
  protected List<Health.Item> orphans() {
    return List.of();
  }

  @Override
  protected Optional<Evidence> evidence() {
    return Optional.empty();
  }

  @Override
  protected TextCipher textCipher() {
    throw onlyRead();
  }

  @Override
  protected History.Service history() {
    throw onlyRead();
  }

  @Override
  protected Optional<SharedHistory> sharedHistory() {
    return Optional.empty();
  }

  @Override
  protected Set<StoreLimit> storeLimits(Path path) {
    return Set.of();
  }

  private static UnsupportedOperationException onlyRead() {
    return new UnsupportedOperationException("A past moment has only names and contents");
  }
}
