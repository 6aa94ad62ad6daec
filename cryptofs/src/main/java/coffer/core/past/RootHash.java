package coffer.core.past;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.shared.SharedStore;
import coffer.core.shared.Statements;
import coffer.core.store.Directory;
import coffer.fs.Kind;
import coffer.journal.Version;
import coffer.sgx.NameBytes;
import com.google.common.base.Splitter;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Names a snapshot's paths and the exact version under each; docs/history-format.md defines it.
 *
 * @param files how many files and links it has, of so many plain {@code bytes}
 */
record RootHash(String hash, long files, long bytes) {
  /** It is worked out once on each device. */
  static RootHash of(SharedStore store, Statements.Snapshot snapshot, Runnable pulse)
      throws IOException {
    String key = "root " + snapshot.id();
    List<String> known = Splitter.on(' ').splitToList(store.index.note(key));
    if (known.size() == 3
        && Longs.tryParse(known.get(1)) instanceof Long files
        && Longs.tryParse(known.get(2)) instanceof Long bytes) {
      return new RootHash(known.getFirst(), files, bytes);
    }
    Hasher hash = Hashing.sha256().newHasher().putString("coffer/1 root", UTF_8);
    long[] totals = {0, 0};
    store
        .at(snapshot.cut())
        .walk(
            Directory.ROOT_ID,
            "",
            (path, entry) -> {
              pulse.run();
              Version version = entry.life().version();
              boolean isFolder = !entry.folder().isEmpty();
              hash.putBytes(NameBytes.encode(path)).putByte((byte) 0);
              hash.putByte((byte) (isFolder ? 'd' : entry.life().kind() == Kind.LINK ? 'l' : 'f'));
              if (!isFolder) {
                ByteBuffer numbers = ByteBuffer.allocate(20 + 16 * version.runs());
                numbers.putLong(version.fileId()).putLong(version.size()).putInt(version.runs());
                for (int run = 0; run < version.runs(); run++) {
                  numbers.putLong(version.start(run)).putLong(version.mark(run));
                }
                hash.putBytes(numbers.array());
                totals[0]++;
                totals[1] += version.size();
              }
            });
    RootHash root = new RootHash(hash.hash().toString(), totals[0], totals[1]);
    try {
      store.index.note(key, root.hash + ' ' + root.files + ' ' + root.bytes);
    } catch (IOException _) {
      // As on a full disk. It is worked out again.
    }
    return root;
  }
}
