package coffer.core.nodes;

import static java.util.stream.Collectors.toSet;

import coffer.core.store.Entry;
import coffer.core.store.Folders;
import coffer.fs.Kind;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Keeps a node's names in step with the stored ones. Two entries are one file while their payloads
 * are one inode, so sync parts them simply by replacing one.
 */
public final class HardLinks {
  final LinkIndex index;
  private final FileTree tree;

  HardLinks(FileTree tree, LinkIndex index) {
    this.tree = tree;
    this.index = index;
  }

  /** The other names of the file whose payload this is. */
  public List<Entry> others(Entry entry, Stat payload) throws IOException {
    if (payload.links() < 2 || entry.kind() == Kind.DIRECTORY || payload.isOnFuseStore()) {
      return List.of();
    }
    if (tree.nodes.at(entry) instanceof Inode node
        && node.inode() == payload.inode()
        && isFresh(node, payload)) {
      return without(node.names(), entry);
    }
    return payload.links() == 2 && tree.versions.hasLinkTo(payload)
        ? List.of()
        : inPlace(without(candidates(entry), entry), payload.inode());
  }

  /** The index lacks a name whose record has yet to come, which its node may have been given. */
  private List<Entry> candidates(Entry entry) throws IOException {
    List<Entry> all = new ArrayList<>(index.relatives(entry));
    if (tree.nodes.at(entry) instanceof Inode node) {
      Set<String> paths = all.stream().map(one -> one.payload().path()).collect(toSet());
      node.names().stream()
          .filter(name -> !paths.contains(name.payload().path()))
          .forEach(all::add);
    }
    return all;
  }

  /** Adds a reference to the one node of all of a file's names. Needs the name lock. */
  Inode reference(Inode parent, Entry entry, Stat payload) throws IOException {
    boolean isNew = payload.links() > 1 && tree.nodes.at(entry) == null;
    List<Entry> others = isNew ? others(entry, payload) : List.of();
    Inode node = tree.nodes.reference(parent, entry, payload.inode(), null, others);
    if (isNew && node.linksSeen == 0 && node.isFirstName(entry)) {
      noted(node, payload);
    } else if (isNew) {
      tree.observer.named(node);
    }
    if (!isFresh(node, payload)) {
      synchronized (node) {
        review(
            node,
            entry.payload().statIfExists() instanceof Stat now && now.inode() == node.inode()
                ? now
                : payload);
      }
    }
    return node;
  }

  /** False if its node has just been found to have no other name, which spares a look. */
  boolean mayHaveOthers(Entry entry) {
    return !(tree.nodes.at(entry) instanceof Inode node) || !node.others.isEmpty();
  }

  /** Looks again at a node's names, unless nothing suggests that they have changed. */
  void review(Inode node, Stat stored) throws IOException {
    if (isFresh(node, stored) || node.entry() == null || node.outdated) {
      return;
    }
    // No name may be moving, and the caller may hold the node's monitor.
    if (tree.view.lock.shared().tryLock()) {
      try {
        dropReplaced(node);
        if (node.entry() instanceof Entry first && node.equals(tree.nodes.at(first))) {
          List<Entry> others = others(first, stored);
          boolean changed = !others.equals(node.others);
          tree.nodes.setOthers(node, others);
          noted(node, stored);
          if (changed) {
            tree.observer.named(node);
          }
        }
      } finally {
        tree.view.lock.shared().unlock();
      }
    }
  }

  /** Its names are known, as of this count of its stored file's links. */
  static void noted(Inode node, Stat stored) {
    node.linksSeen = stored.links();
    node.linksSeenAt = System.nanoTime();
  }

  /** Has a node go by another of its names, if sync has taken the one that it went by. */
  void dropReplaced(Inode node) throws PosixException {
    while (!node.others.isEmpty()
        && node.entry() instanceof Entry first
        && inPlace(List.of(first), node.inode()).isEmpty()) {
      drop(node, first);
    }
  }

  /** The entry is no name of this node's any more. Returns false if it was the last. */
  boolean drop(Inode node, Entry entry) {
    boolean survives = tree.nodes.dropName(node, entry);
    if (survives) {
      tree.observer.named(node);
    }
    return survives;
  }

  /** A sync client that watches folders has heard only of the name that was opened. */
  void wrote(Inode node) {
    for (Entry other : node.others) {
      try {
        if (other.payload().stat() instanceof Stat stat && stat.inode() == node.inode()) {
          other.payload().setTimes(Timestamp.KEEP, stat.modified());
        }
      } catch (PosixException _) {
        // Its next scan finds the change.
      }
    }
  }

  static List<Entry> without(List<Entry> entries, Entry entry) {
    return entries.isEmpty()
        ? entries
        : entries.stream().filter(other -> !other.payload().equals(entry.payload())).toList();
  }

  private static boolean isFresh(Inode node, Stat stored) {
    return node.others.isEmpty()
        ? stored.links() < 2 || stored.links() == node.linksSeen
        : stored.links() == node.linksSeen
            && System.nanoTime() - node.linksSeenAt < Folders.TRUST_NANOS;
  }

  /** Those whose payload is this inode. */
  public static List<Entry> inPlace(List<Entry> entries, long inode) throws PosixException {
    List<Entry> found = new ArrayList<>();
    for (Entry entry : entries) {
      if (entry.payload().statIfExists() instanceof Stat stat && stat.inode() == inode) {
        found.add(entry);
      }
    }
    return List.copyOf(found);
  }
}
