package coffer.mount;

import coffer.fs.Meter;
import coffer.posix.Descriptor;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** A vault process's end of its control socket, in a folder that only its user can enter. */
final class ControlServer {
  private static final int MAX_REQUESTS = 16;
  private static final Duration LAST_REPLIES = Duration.ofSeconds(2);

  interface Handler {
    Control.Reply handle(Control.Request request, Updates client)
        throws VaultException, IOException;
  }

  /** What goes to one client. Its monitor keeps the lines of several threads apart. */
  static final class Updates {
    private static final long PAUSE = Duration.ofMillis(100).toNanos();

    private final SocketChannel client;
    private final AtomicLong due = new AtomicLong(System.nanoTime());
    private ByteBuffer unsent = ByteBuffer.allocate(0);

    private Updates(SocketChannel client) {
      this.client = client;
    }

    /** Returns whether a reading was due. Cancels the work if the client has left. */
    boolean show(Meter.Reading reading) {
      long now = System.nanoTime();
      long next = due.get();
      if (now - next < 0 || !due.compareAndSet(next, now + PAUSE)) {
        return false;
      }
      try {
        offer(new Control.Update(reading, null));
        return true;
      } catch (IOException _) {
        throw new CancellationException();
      }
    }

    /** Drops the update rather than wait: a stopped client must not keep the vault from locking. */
    private synchronized void offer(Control.Update update) throws IOException {
      client.configureBlocking(false);
      if (!unsent.hasRemaining()) {
        unsent = ByteBuffer.wrap(Control.line(Control.Reply.of(update)));
      }
      client.write(unsent);
    }

    /** Says that the request is granted, and hands over the connection for what follows. */
    SocketChannel takeOver() throws IOException {
      send(Control.Reply.DONE);
      return client;
    }

    void send(Control.Update update) throws IOException {
      send(Control.Reply.of(update));
    }

    private synchronized void send(Control.Reply reply) throws IOException {
      client.configureBlocking(true);
      ByteBuffer[] lines = {unsent, ByteBuffer.wrap(Control.line(reply))};
      while (lines[1].hasRemaining()) {
        client.write(lines);
      }
    }
  }

  private final Path socket;
  private final ServerSocketChannel channel;
  private final Semaphore requests = new Semaphore(MAX_REQUESTS);

  private ControlServer(SocketFolder folder, String name) throws VaultException, IOException {
    socket = folder.path().resolve(name);
    try (Descriptor sockets =
        Descriptor.openDirectory(SafeFiles.createPrivateDirectories(folder.path()))) {
      folder.requirePrivate(sockets);
      Files.deleteIfExists(socket);
      channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      try {
        channel.bind(Control.address(sockets, name));
      } catch (IOException e) {
        channel.close();
        throw e;
      }
    }
  }

  /**
   * In the first folder that takes it, or else fails as the home's own did. The caller holds the
   * {@link VaultLock}, so any socket of this name is a leftover.
   */
  static ControlServer open(DeviceHome home, Path vault) throws VaultException, IOException {
    List<IOException> failures = new ArrayList<>();
    for (SocketFolder folder : SocketFolder.of(home)) {
      try {
        return new ControlServer(folder, folder.nameOf(Control.key(vault)));
      } catch (IOException e) {
        failures.add(e);
      } catch (VaultException e) {
        if (!folder.isSpare()) {
          throw e;
        }
      }
    }
    throw failures.getFirst();
  }

  void start(Handler handler) {
    Thread.ofPlatform().name("control").daemon().start(() -> accept(handler));
  }

  /** Takes no more connections. */
  void close() throws IOException {
    channel.close();
    Files.deleteIfExists(socket);
  }

  /** Lets the request that locked the vault have its reply before the process ends. */
  void awaitReplies() {
    var _ = Uninterruptibles.tryAcquireUninterruptibly(requests, MAX_REQUESTS, LAST_REPLIES);
  }

  private void accept(Handler handler) {
    while (channel.isOpen()) {
      try {
        SocketChannel client = channel.accept();
        Thread.ofPlatform().daemon().start(() -> answer(client, handler));
      } catch (IOException _) {
        // Closed, or out of descriptors for now.
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
      }
    }
  }

  private void answer(SocketChannel client, Handler handler) {
    try (client) {
      var in = new BufferedInputStream(Channels.newInputStream(client));
      Control.Request request = Control.receive(in, Control.Request.class);
      // A session lasts for as long as its client likes, and must not keep out a request to lock.
      int permits = request.command() == Control.Command.SESSION ? 0 : 1;
      requests.acquireUninterruptibly(permits);
      try {
        Updates updates = new Updates(client);
        updates.send(replyTo(request, handler, updates));
      } finally {
        requests.release(permits);
      }
    } catch (IOException _) {
      // The client left, or spoke nonsense.
    }
  }

  private static Control.Reply replyTo(Control.Request request, Handler handler, Updates updates)
      throws IOException {
    try {
      return handler.handle(request, updates);
    } catch (VaultException e) {
      return Control.Reply.failed(e);
    }
  }
}
