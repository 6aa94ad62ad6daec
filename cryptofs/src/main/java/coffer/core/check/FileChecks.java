package coffer.core.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.check.FolderCheck.File;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.BlockScan;
import coffer.core.store.BlockScan.Loss;
import coffer.core.store.Entry;
import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import coffer.fs.Health.Gap;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates files on all cores, a large one in parts. That takes no lock and keeps no writer
 * waiting; only a file that fails is looked at again, in step with whoever has it open.
 */
final class FileChecks implements AutoCloseable {
  private static final int PART_BLOCKS = 1024;
  // Key memory has room for OpenSSL's state on 32 threads, a mount's among them.
  private static final int THREADS = Math.min(16, Runtime.getRuntime().availableProcessors());
  private static final int QUEUED = 64 * THREADS;
  private static final int ATTEMPTS = 3;

  final AtomicLong files = new AtomicLong();
  final AtomicLong bytes = new AtomicLong();

  private final FileTree tree;
  private final Runnable progress;
  private final ExecutorService pool =
      Executors.newFixedThreadPool(THREADS, Thread.ofPlatform().name("check").daemon().factory());
  private final Semaphore room = new Semaphore(QUEUED);
  // Versions that were found whole, so that going over the vault again reads only what changed.
  private final Set<Long> whole = ConcurrentHashMap.newKeySet();
  private final Set<File> suspects = ConcurrentHashMap.newKeySet();
  private volatile @Nullable Throwable failure;
  private boolean missedOne;

  /** {@code progress} runs often, on any of the threads, and may cancel the work by throwing. */
  FileChecks(FileTree tree, Runnable progress) {
    this.tree = tree;
    this.progress = progress;
  }

  void submit(File file) {
    Stat stat;
    try {
      stat = file.entry().payload().stat();
    } catch (IOException _) {
      suspects.add(file);
      return;
    }
    long size = tree.storage.geometry.size(stat.size());
    long version = fingerprint(file.entry().payload(), stat);
    if (whole.contains(version)) {
      files.incrementAndGet();
      bytes.addAndGet(size);
      return;
    }
    int parts = (int) (size / tree.storage.geometry.block / PART_BLOCKS) + 1;
    AtomicInteger left = new AtomicInteger(parts);
    for (long part = 0; part < parts; part++) {
      long first = part * PART_BLOCKS;
      long limit = part == parts - 1 ? Long.MAX_VALUE : first + PART_BLOCKS;
      start(
          () -> {
            scan(file, first, limit);
            if (left.decrementAndGet() == 0) {
              files.incrementAndGet();
              if (!suspects.contains(file)) {
                whole.add(version);
              }
            }
          });
    }
  }

  /** Waits for all that was submitted, and returns what is really wrong with it. */
  List<Finding> finish() {
    room.acquireUninterruptibly(QUEUED);
    room.release(QUEUED);
    rethrow();
    missedOne = false;
    List<Finding> found = new ArrayList<>();
    for (File file : suspects) {
      try {
        confirm(file).ifPresent(found::add);
      } catch (IOException e) {
        if (FolderCheck.isGone(e)) {
          missedOne = true;
        } else {
          found.add(Finding.unreadable(file.path(), file.entry().payload(), e));
        }
      }
    }
    suspects.clear();
    return found;
  }

  /** Whether a file was moved or removed before its turn came. */
  boolean missedOne() {
    return missedOne;
  }

  /** Returns once no thread uses the keys any more. */
  @Override
  public void close() {
    pool.shutdownNow();
    Uninterruptibles.awaitTerminationUninterruptibly(pool);
  }

  private void start(Runnable task) {
    rethrow();
    room.acquireUninterruptibly();
    pool.execute(
        () -> {
          try {
            if (failure == null) {
              task.run();
            }
          } catch (RuntimeException | Error e) {
            failure = e;
          } finally {
            room.release();
          }
        });
  }

  private void rethrow() {
    switch (failure) {
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case null, default -> {}
    }
  }

  private void scan(File file, long first, long limit) {
    BlockScan.Sink counting =
        (_, plain) -> {
          bytes.addAndGet(plain.remaining());
          progress.run();
        };
    try {
      Place payload = file.entry().payload();
      if (BlockScan.part(tree.storage, payload, FileKind.CONTENTS, first, limit, counting)
          .isNone()) {
        return;
      }
    } catch (IOException _) {
      // The second look names the cause.
    }
    suspects.add(file);
  }

  private record Look(Stat stat, @Nullable Inode node) {}

  private Optional<Finding> confirm(File file) throws IOException {
    Entry entry = file.entry();
    Place payload = entry.payload();
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      // With no node, nobody has it open, and whoever opens and changes it moves its version.
      Look before =
          tree.namespace.exclusively(() -> new Look(payload.stat(), tree.nodes.at(entry)));
      Loss loss =
          BlockScan.whole(tree.storage, payload, FileKind.CONTENTS, (_, _) -> progress.run());
      if (loss.isNone()) {
        return Optional.empty();
      }
      Inode node = before.node;
      if (node != null && node.inode() == before.stat.inode() && before.stat.isRegular()) {
        List<Gap> real = failingThrough(node, loss.gaps());
        if (real.isEmpty()) {
          return Optional.empty();
        }
        loss = new Loss(loss.version(), loss.readable(), real, loss.lacksKey());
      } else if (!before.stat.isSameVersion(payload.stat())) {
        continue;
      }
      return Optional.of(
          loss.lacksKey()
              ? Finding.unknownKey(file.path(), payload)
              : new Finding.DamagedFile(file.path(), entry, loss));
    }
    throw new IOException(Messages.get("check.keepsChanging"));
  }

  /** The gaps that a program would run into too, reading under the file's own lock. */
  private List<Gap> failingThrough(Inode node, List<Gap> gaps) throws IOException {
    try (FileHandle handle = node.open(false, false)) {
      List<Gap> failing = new ArrayList<>();
      for (Gap gap : gaps) {
        if (fails(handle, gap)) {
          failing.add(gap);
        }
      }
      return failing;
    } catch (DamageException _) {
      return gaps;
    } finally {
      node.version = null; // The kernel has not seen this version, so its pages must not be kept.
    }
  }

  private boolean fails(FileHandle handle, Gap gap) throws IOException {
    Long length = gap.length();
    long end = length != null ? gap.offset() + length : Long.MAX_VALUE;
    try {
      for (long at = gap.offset(); at < end; at += FileHandle.MAX_READ) {
        progress.run();
        if (!handle.read(at, (int) Math.min(end - at, FileHandle.MAX_READ)).hasRemaining()) {
          break;
        }
      }
      return false;
    } catch (DamageException _) {
      return true;
    }
  }

  private static long fingerprint(Place payload, Stat stat) {
    return Hashing.sha256()
        .newHasher()
        .putString(payload.path(), UTF_8)
        .putLong(stat.size())
        .putLong(stat.changed().seconds())
        .putLong(stat.changed().nanos())
        .hash()
        .asLong();
  }
}
