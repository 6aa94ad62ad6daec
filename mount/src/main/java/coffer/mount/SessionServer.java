package coffer.mount;

import coffer.files.LocalSession;
import coffer.files.Reports;
import coffer.files.Session;
import coffer.fs.CryptoFileSystem;
import coffer.internal.Outsider;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import com.google.common.base.Throwables;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Serves each {@link Session} in a vault process, until its client leaves or the vault locks. */
final class SessionServer {
  private static final ImmutableMap<String, Method> METHODS =
      Maps.uniqueIndex(List.of(Session.class.getMethods()), Method::getName);

  private final CryptoFileSystem fs;
  private final MountOptions options;
  private final ActivityLog activity;
  private final Reports reports;
  private final Set<SocketChannel> clients = ConcurrentHashMap.newKeySet();

  // Each thread that uses the file system gets large buffers, so they are used again.
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("session").daemon().factory());

  SessionServer(CryptoFileSystem fs, MountOptions options, ActivityLog activity, Reports reports) {
    this.fs = fs;
    this.options = options;
    this.activity = activity;
    this.reports = reports;
  }

  /** Returns with the connection closed. */
  void serve(SocketChannel client) throws IOException {
    clients.add(client);
    try (client) {
      Uninterruptibles.getUninterruptibly(
          threads.submit(() -> Outsider.run(() -> converse(new Frames(client)))));
    } catch (ExecutionException e) {
      activity.failed(Objects.requireNonNullElse(e.getCause(), e));
    } catch (RejectedExecutionException _) {
      // The vault is locking.
    } finally {
      clients.remove(client);
    }
  }

  boolean isInUse() {
    return !clients.isEmpty();
  }

  /** Ends every session, also one whose client has stopped reading, and lets no other start. */
  void stop() {
    threads.shutdown();
    for (SocketChannel client : clients) {
      try {
        client.close();
      } catch (IOException _) {
        // Its session ends all the same.
      }
    }
    Uninterruptibles.awaitTerminationUninterruptibly(threads);
  }

  private void converse(Frames frames) {
    try (Session session =
        new LocalSession(fs, !options.readOnly(), reports, this::pulse, () -> {})) {
      while (frames.next() == Frames.CALL) {
        Frames.Call call = Control.GSON.fromJson(frames.json(), Frames.Call.class);
        pulse();
        try {
          frames.sendJson(Frames.ANSWER, carryOut(call, session, frames));
        } catch (VaultException e) {
          frames.sendJson(Frames.FAILURE, Control.Reply.failed(e));
        }
      }
    } catch (IOException | UncheckedIOException | CancellationException | JsonParseException _) {
      // The client left or spoke nonsense, or the vault is locking.
    } catch (VaultException _) {
      activity.warn("", Messages.get("session.draftLeft"));
    }
  }

  private @Nullable Object carryOut(Frames.Call call, Session session, Frames frames)
      throws VaultException {
    Method method = METHODS.get(call.method());
    if (method == null || method.getParameterCount() != call.arguments().size()) {
      throw Control.tooOld();
    }
    Object[] arguments = new Object[method.getParameterCount()];
    for (int at = 0; at < arguments.length; at++) {
      Class<?> type = method.getParameterTypes()[at];
      arguments[at] =
          type == Session.Sink.class
              ? sink(frames)
              : type == Session.Source.class
                  ? source(frames)
                  : Control.GSON.fromJson(call.arguments().get(at), type);
    }
    try {
      return method.invoke(session, arguments);
    } catch (ReflectiveOperationException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      Throwables.throwIfInstanceOf(cause, VaultException.class);
      Throwables.throwIfInstanceOf(cause, UncheckedIOException.class);
      Throwables.throwIfInstanceOf(cause, CancellationException.class);
      activity.failed(cause);
      throw new VaultException(Messages.get("session.bug", cause.getClass().getName()));
    }
  }

  private Session.Sink sink(Frames frames) {
    return bytes -> {
      try {
        activity.read(bytes.remaining());
        frames.send(Frames.DATA, bytes);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private Session.Source source(Frames frames) {
    return room -> {
      try {
        frames.send(Frames.MORE, ByteBuffer.allocate(0));
        if (frames.next() != Frames.DATA) {
          throw new IOException("Unexpected message");
        }
        activity.wrote(frames.data(room).position());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private void pulse() {
    if (threads.isShutdown()) {
      throw new CancellationException();
    }
    activity.used();
  }
}
