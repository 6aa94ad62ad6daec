package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Found;
import coffer.fs.Namespace;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Space;
import coffer.posix.Stat;
import coffer.sgx.NameBytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One thread's current request. It takes one reply; those that return a boolean say whether the
 * kernel took it, which it does not for a caller that was killed meanwhile.
 */
final class Request {
  private static final Operation[] OPERATIONS = Operation.values();
  private static final int FLAGS = 3;
  private static final int FIRST_ARGUMENT = 4;
  private static final int SECONDS_FIELD = 1;
  private static final int INODE_FIELD = 2;
  private static final int MODE_FIELD = 3;

  private final long session;
  private final long worker;
  private final long[] arguments = new long[Native.ARGUMENTS];
  private final long[] fields = new long[Native.ENTRY_FIELDS];
  private boolean answered;

  Request(long session) {
    this.session = session;
    worker = Native.newWorker(session);
  }

  /** Waits for the next request. */
  Operation receive() {
    Operation operation = OPERATIONS[Native.receive(worker, arguments)];
    answered = operation == Operation.FORGET;
    return operation;
  }

  long node() {
    return arguments[0];
  }

  Owner caller() {
    return new Owner((int) arguments[1], (int) arguments[2]);
  }

  /** The calling thread; zero for one outside our PID namespace. */
  int thread() {
    return Native.thread(worker);
  }

  /** Whether its caller lacks the right to change a file and leave its set-id bits. */
  boolean dropsSetId() {
    return (arguments[FLAGS] & 1) != 0;
  }

  /** Whether a create is O_TMPFILE's. */
  boolean isNameless() {
    return (arguments[FLAGS] & 2) != 0;
  }

  /** Whether it comes from the {@link Announcer}. */
  boolean isAnnouncing() {
    return (arguments[FLAGS] & 4) != 0;
  }

  /** Its node has other attributes than the reply will tell the kernel of. */
  void expireAttributes() {
    Native.expireAttributes(session, node());
  }

  long number(int index) {
    return arguments[FIRST_ARGUMENT + index];
  }

  boolean flag(int index) {
    return number(index) != 0;
  }

  byte[] bytes(int index) {
    return Native.name(worker, index);
  }

  String name(int index) {
    return NameBytes.decode(bytes(index));
  }

  ByteBuffer data() {
    return Native.data(worker);
  }

  /** Pairs of a node and a count. */
  long[] forgotten() {
    return Native.forgotten(worker);
  }

  void replyOk() {
    replyError(0);
  }

  /** Does nothing if there has been a reply. */
  void replyError(int errno) {
    if (!answered) {
      sent(Native.replyError(worker, errno));
    }
  }

  /** With null, says that there is no such entry. */
  boolean replyEntry(String name, @Nullable Found found) {
    describe(name, found);
    return sent(Native.replyEntry(worker, fields));
  }

  /** An uncached handle goes past the page cache, where it could still be mapped then. */
  boolean replyCreated(String name, Found found, long handle, boolean uncached) {
    describe(name, found);
    return sent(Native.replyCreated(worker, fields, handle, uncached));
  }

  void replyAttributes(Stat attributes) {
    describe(attributes);
    sent(Native.replyAttributes(worker, fields));
  }

  boolean replyOpened(long handle, boolean keepCache) {
    return sent(Native.replyOpened(worker, handle, keepCache));
  }

  void replyWritten(int count) {
    sent(Native.replyWritten(worker, count));
  }

  void replyData(ByteBuffer direct) {
    sent(Native.replyData(worker, direct, direct.position(), direct.remaining()));
  }

  void replyLink(byte[] target) {
    sent(Native.replyLink(worker, target));
  }

  /** As getxattr and listxattr are answered. */
  void replyBytes(byte[] value, long room) {
    if (room > 0 && value.length > room) {
      replyError(Errno.ERANGE);
    } else {
      sent(room == 0 ? Native.replySize(worker, value.length) : Native.replyBytes(worker, value));
    }
  }

  /** An entry that nothing stands behind, and that the kernel will trust for no other call. */
  void replyPlaceholder(long id, int type) {
    Arrays.fill(fields, 0);
    fields[0] = id;
    fields[INODE_FIELD] = id;
    fields[MODE_FIELD] = type;
    fields[MODE_FIELD + 1] = 1;
    fields[MODE_FIELD + 2] = caller().uid();
    fields[MODE_FIELD + 3] = caller().gid();
    sent(Native.replyEntry(worker, fields));
  }

  void replySpace(Space s) {
    long[] values = {
      s.blockSize(),
      s.blocks(),
      s.freeBlocks(),
      s.availableBlocks(),
      s.files(),
      s.freeFiles(),
      CryptoFileSystem.MAX_NAME_BYTES
    };
    sent(Native.replySpace(worker, values));
  }

  /**
   * Adds an entry, which counts as a lookup. Returns false if the listing is full.
   *
   * @param seconds how long the kernel may trust its name
   */
  boolean list(String name, Found found, long next, int seconds) {
    describe(name, found);
    fields[SECONDS_FIELD] *= seconds;
    return Native.addToListing(worker, NameBytes.encode(name), fields, next);
  }

  /** Adds a name without a node. Returns false if the listing is full. */
  boolean listName(String name, long inode, int type, long next) {
    Arrays.fill(fields, 0);
    fields[INODE_FIELD] = inode;
    fields[MODE_FIELD] = type;
    return Native.addToListing(worker, NameBytes.encode(name), fields, next);
  }

  boolean replyListing() {
    return sent(Native.replyListing(worker));
  }

  private boolean sent(int result) {
    answered = true;
    return result == 0;
  }

  private void describe(String name, @Nullable Found found) {
    Arrays.fill(fields, 0);
    // The kernel cannot know that a change under one spelling affects the others.
    fields[SECONDS_FIELD] = Namespace.hasOtherSpellings(name) ? 0 : 1;
    if (found != null) {
      fields[0] = found.node().id();
      describe(found.attributes());
    }
  }

  private void describe(Stat s) {
    int at = INODE_FIELD;
    fields[at++] = s.inode();
    fields[at++] = s.mode();
    fields[at++] = s.links();
    fields[at++] = s.uid();
    fields[at++] = s.gid();
    fields[at++] = s.size();
    fields[at++] = s.blocks();
    fields[at++] = s.accessed().seconds();
    fields[at++] = s.accessed().nanos();
    fields[at++] = s.modified().seconds();
    fields[at++] = s.modified().nanos();
    fields[at++] = s.changed().seconds();
    fields[at] = s.changed().nanos();
  }
}
