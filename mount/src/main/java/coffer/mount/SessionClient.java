package coffer.mount;

import coffer.files.Session;
import coffer.vault.VaultException;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Has the vault process carry out each call of a {@link Session}. */
final class SessionClient implements InvocationHandler {

  private final SocketChannel channel;
  private final Frames frames;
  private final Path vault;

  private SessionClient(SocketChannel channel, Path vault) {
    this.channel = channel;
    this.frames = new Frames(channel);
    this.vault = vault;
  }

  static Session on(SocketChannel channel, Path vault) {
    return (Session)
        Proxy.newProxyInstance(
            Session.class.getClassLoader(),
            new Class<?>[] {Session.class},
            new SessionClient(channel, vault));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws VaultException, ReflectiveOperationException {
    if (method.getDeclaringClass() == Object.class) {
      return method.invoke(this, arguments);
    }
    if (method.getName().equals("close")) {
      close();
      return null;
    }
    JsonElement answer;
    try {
      answer = call(method.getName(), arguments == null ? List.of() : List.of(arguments));
    } catch (IOException _) {
      throw Jobs.interrupted(vault);
    }
    if (method.getName().equals("commit")) {
      Jobs.awaitKernelCache();
    }
    return method.getReturnType() == void.class
        ? null
        : Control.GSON.fromJson(answer, method.getGenericReturnType());
  }

  private JsonElement call(String method, List<Object> arguments)
      throws IOException, VaultException {
    JsonArray json = new JsonArray();
    Object stream = null;
    for (Object argument : arguments) {
      boolean streams = argument instanceof Session.Sink || argument instanceof Session.Source;
      stream = streams ? argument : stream;
      json.add(Control.GSON.toJsonTree(streams ? null : argument));
    }
    frames.sendJson(Frames.CALL, new Frames.Call(method, json));
    while (true) {
      byte type = frames.next();
      if (type == Frames.ANSWER) {
        return frames.json();
      }
      if (type == Frames.FAILURE) {
        var _ = Control.GSON.fromJson(frames.json(), Control.Reply.class).orThrow();
      }
      carry(type, stream);
    }
  }

  private void carry(byte type, @Nullable Object stream) throws IOException, VaultException {
    ByteBuffer room = Frames.room();
    try {
      if (type == Frames.DATA && stream instanceof Session.Sink sink) {
        sink.take(frames.data(room).flip());
      } else if (type == Frames.MORE && stream instanceof Session.Source source) {
        source.fill(room);
        frames.send(Frames.DATA, room.flip());
      } else {
        throw new IOException("Unexpected message");
      }
    } catch (VaultException e) {
      channel.close(); // The server then drops the call, and any half of a file.
      throw e;
    }
  }

  /** Waits until the server has dropped this session's drafts. */
  private void close() {
    try (channel) {
      channel.shutdownOutput();
      channel.read(ByteBuffer.allocate(1));
    } catch (IOException _) {
      // It has gone already.
    }
  }
}
