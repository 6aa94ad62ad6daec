package coffer.mount.fuse;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.StoreLimit;
import coffer.posix.CoreDumps;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Serves a {@link CryptoFileSystem} to the kernel. A process has one, for the rest of its life. */
public final class FuseServer {
  /** As the mount table shows it. */
  public static final String TYPE = "fuse.coffer";

  /** That of a past moment, which any Coffer lets stand beside the vault's own mount. */
  public static final String PAST_TYPE = "fuse.coffer-past";

  // No noatime, which AppArmor can refuse: the kernel leaves access times to us in any case.
  private static final String OPTIONS = "default_permissions";
  private static final int THREADS = Math.clamp(Runtime.getRuntime().availableProcessors(), 4, 8);
  // Each request that waits for lost keys holds a thread, and another has to refuse new work.
  private static final int MOST_THREADS = 128;
  // A program that has had its answer this recently is most likely about to ask again.
  private static final long BUSY_NANOS = 10_000_000;
  // The kernel by itself forgets nodes only when the computer is short of memory.
  private static final int KEPT_NODES = Math.max(0, Integer.getInteger("coffer.nodes", 16_384));

  private final CryptoFileSystem fs;
  private final Activity activity;
  private final WriteCoalescer coalescer;
  private final NameRequests names;
  private final FileRequests files;
  private final ListingRequests listings;
  private final ExtendedRequests extended;
  private final Announcer announcer;
  private final SleepGuard sleep = new SleepGuard();

  // Each request in progress has a permit. Stopping takes all for good, so no write is cut in half.
  private final Semaphore permits = new Semaphore(MOST_THREADS, true);
  private final AtomicInteger threads = new AtomicInteger();
  private volatile boolean kernelPrunes = true;
  private volatile long lastAnswer = System.nanoTime();

  public FuseServer(CryptoFileSystem fs, Activity activity) {
    this(fs, activity, Set.of());
  }

  public FuseServer(CryptoFileSystem fs, Activity activity, Set<StoreLimit> limits) {
    this.fs = fs;
    this.activity = activity;
    OpenRetries retries = new OpenRetries(System::nanoTime);
    names = new NameRequests(fs, activity, retries);
    coalescer = new WriteCoalescer(activity);
    files = new FileRequests(fs, activity, coalescer, new AttributeCheck(limits), retries, sleep);
    listings = new ListingRequests(fs, activity);
    extended = new ExtendedRequests(fs);
    announcer = new Announcer(fs);
  }

  /** Fails with a {@link LinkageError} if libfuse or our bridge to it is missing. */
  public static void loadLibrary() {
    Native.load();
  }

  /** Keeps this process's memory out of core dumps, and from its user's debuggers. */
  public static void forbidDumps() {
    CoreDumps.forbid();
  }

  /** Starts a session of its own, which closing a terminal does not end. */
  public static void leaveTerminal() {
    Native.leaveTerminal();
  }

  /**
   * Mounts and starts serving.
   *
   * @param source shown in the mount table
   * @param unmounted called, maybe several times, once the mount is gone
   */
  public void mount(
      Path source, Path mountPoint, boolean readOnly, boolean allowOther, Runnable unmounted)
      throws IOException {
    mount(source, mountPoint, readOnly, allowOther, /* noExec= */ false, unmounted);
  }

  /** With {@code noExec}, the kernel runs no program from the mount. */
  public void mount(
      Path source,
      Path mountPoint,
      boolean readOnly,
      boolean allowOther,
      boolean noExec,
      Runnable unmounted)
      throws IOException {
    mount(TYPE, source, mountPoint, readOnly, allowOther, noExec, unmounted);
  }

  /** The same as one of the two types. */
  public void mount(
      String type,
      Path source,
      Path mountPoint,
      boolean readOnly,
      boolean allowOther,
      boolean noExec,
      Runnable unmounted)
      throws IOException {
    String options =
        OPTIONS
            + ",subtype="
            + type.substring(type.indexOf('.') + 1)
            + ",fsname="
            + source.toString().replace("\\", "\\\\").replace(",", "\\,")
            + (readOnly ? ",ro" : "")
            + (allowOther ? ",allow_other" : "")
            + (noExec ? ",noexec" : "");
    fs.prepareToServe();
    fs.giveWayWhile(this::isBusy);
    byte[][] error = {{}};
    long session =
        Native.mount(mountPoint.toString().getBytes(UTF_8), options.getBytes(UTF_8), error);
    if (session == 0) {
      throw new IOException(new String(error[0], UTF_8).strip());
    }
    fs.watch(change -> announcer.announce(session, mountPoint, change));
    for (int i = 0; i < THREADS; i++) {
      addThread(session, unmounted);
    }
  }

  private boolean isBusy() {
    return permits.availablePermits() < MOST_THREADS || System.nanoTime() - lastAnswer < BUSY_NANOS;
  }

  private void addThread(long session, Runnable unmounted) {
    int number = threads.getAndUpdate(count -> Math.min(count + 1, MOST_THREADS));
    if (number < MOST_THREADS) {
      Thread.ofPlatform().name("fuse-" + number).daemon().start(() -> serve(session, unmounted));
    }
  }

  /** Mounts an empty file system as a vault would be, and takes it away again. */
  public static void tryMount(Path mountPoint) throws IOException {
    byte[][] error = {{}};
    byte[] options = (OPTIONS + ",subtype=coffer-trial").getBytes(UTF_8);
    if (!Native.tryMount(mountPoint.toString().getBytes(UTF_8), options, error)) {
      throw new IOException(new String(error[0], UTF_8).strip());
    }
  }

  /**
   * While it is quiet, it tells nobody of changes from outside, which would keep the mount busy.
   */
  public void setQuiet(boolean quiet) {
    announcer.paused = quiet;
  }

  /** For keys that sleep takes away. No write is then answered before it is stored. */
  public void expectLossOfKeys(BooleanSupplier areLost) {
    sleep.arm(areLost);
  }

  /** Waits for the requests in progress, starts no other, and closes every file. */
  public void stop() {
    permits.acquireUninterruptibly(MOST_THREADS);
    files.releaseAll();
  }

  private void serve(long session, Runnable unmounted) {
    Request request = new Request(session);
    while (serveNext(request, session, unmounted)) {
      prune(session); // Each in a method, which the JIT compiles long before it would this loop.
    }
    unmounted.run();
  }

  private void prune(long session) {
    if (kernelPrunes) {
      long[] surplus = fs.surplusNodes(KEPT_NODES);
      if (surplus.length > 0) {
        kernelPrunes = Native.prune(session, surplus);
      }
    }
  }

  /** Returns false once the mount is gone. */
  private boolean serveNext(Request request, long session, Runnable unmounted) {
    Operation next = request.receive();
    if (next == Operation.NONE) {
      return false;
    }
    permits.acquireUninterruptibly();
    try {
      if (sleep.isArmed() && MOST_THREADS - permits.availablePermits() >= threads.get()) {
        addThread(session, unmounted);
      }
      if (sleep.refuses(next)) {
        request.replyError(Errno.ENOKEY);
      } else if (next != Operation.FORGET && request.isAnnouncing()) {
        announcer.answer(next, request);
      } else {
        dispatch(next, request);
      }
    } catch (PosixException e) {
      if (e.isLocated()) { // The errno alone would send the user to the vault's disk.
        activity.report(e);
      }
      request.replyError(e.errno());
    } catch (DamageException e) {
      if (!request.isAnnouncing()) {
        activity.damaged(e);
      }
      request.replyError(Errno.EIO);
    } catch (IOException | RuntimeException | Error e) {
      request.replyError(Errno.EIO);
      activity.failed(e);
    } finally {
      lastAnswer = System.nanoTime();
      permits.release();
    }
    return true;
  }

  private void dispatch(Operation operation, Request request) throws IOException {
    if (operation.isUse()) {
      activity.used();
    }
    // Older kernels ask for an extended attribute before each write.
    if (operation != Operation.WRITE && operation != Operation.GET_EXTENDED) {
      coalescer.flush();
    }
    switch (operation) {
      case LOOKUP -> names.lookup(request);
      case FORGET -> names.forget(request);
      case MAKE_NODE -> names.makeNode(request);
      case MAKE_DIRECTORY -> names.makeDirectory(request);
      case SYMLINK -> names.symlink(request);
      case UNLINK -> names.unlink(request);
      case REMOVE_DIRECTORY -> names.removeDirectory(request);
      case RENAME -> names.rename(request);
      case LINK -> names.link(request);
      case GET_ATTRIBUTES -> request.replyAttributes(fs.node(request.node()).attributes());
      case READ_LINK -> request.replyLink(fs.node(request.node()).readLink());
      case SET_ATTRIBUTES -> files.setAttributes(request);
      case OPEN -> files.open(request);
      case CREATE -> files.create(request);
      case READ -> files.read(request);
      case WRITE -> files.write(request);
      case ALLOCATE -> files.allocate(request);
      case SYNC -> files.sync(request);
      case RELEASE -> files.release(request);
      case OPEN_DIRECTORY -> listings.open(request);
      case READ_DIRECTORY -> listings.read(request);
      case RELEASE_DIRECTORY -> listings.release(request);
      case SYNC_DIRECTORY -> {
        fs.sync(fs.node(request.node()));
        request.replyOk();
      }
      case COPY_RANGE -> files.copyRange(request);
      case GET_EXTENDED -> extended.get(request);
      case SET_EXTENDED -> extended.set(request);
      case LIST_EXTENDED -> extended.list(request);
      case REMOVE_EXTENDED -> extended.remove(request);
      case STATFS -> request.replySpace(fs.space());
      case NONE -> throw new IllegalStateException("Not a request");
    }
  }
}
