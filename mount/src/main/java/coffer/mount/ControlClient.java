package coffer.mount;

import coffer.fs.WitnessState;
import coffer.posix.Descriptor;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Talks to one vault process, if it is there. */
record ControlClient(DeviceHome home, String key) {
  private static final Duration SHORTLY = Duration.ofSeconds(5);
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  static ControlClient of(DeviceHome home, Path vault) {
    return new ControlClient(home, Control.key(vault));
  }

  static List<ControlClient> all(DeviceHome home) throws VaultException {
    Set<String> keys = new LinkedHashSet<>();
    for (SocketFolder folder : SocketFolder.of(home)) {
      try {
        keys.addAll(folder.keys());
      } catch (IOException e) {
        if (!folder.isSpare()) {
          throw VaultException.failed(Messages.get("cannot.read", folder.path()), e);
        }
      }
    }
    return keys.stream().map(key -> new ControlClient(home, key)).toList();
  }

  /** Empty also if the process is stopped, so that one of them cannot hold up a whole list. */
  Optional<MountStatus> status() throws VaultException {
    return status(null, SHORTLY);
  }

  /** For whoever acts on the answer, and so waits for a busy process. */
  boolean answers() throws VaultException {
    return status(Control.Brief.ALONE, PATIENCE).isPresent();
  }

  /** As of now. Empty also while the process lacks its keys. */
  Optional<WitnessState> witness(boolean patiently) throws VaultException {
    return status(Control.Brief.WITH_WITNESS, patiently ? PATIENCE : SHORTLY)
        .map(MountStatus::witness);
  }

  private Optional<MountStatus> status(Control.@Nullable Brief brief, Duration limit)
      throws VaultException {
    String argument = brief == null ? null : brief.name();
    return ask(Control.Command.STATUS, argument, limit, _ -> {}).map(Control.Reply::status);
  }

  /** Unlike a look at its mount, this does not count as a use of the vault. */
  boolean isListening() throws VaultException {
    try (var _ = connect()) {
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  /** Empty if no process answers. */
  Optional<Control.Reply> ask(Control.Command command, @Nullable String argument)
      throws VaultException {
    return ask(command, argument, _ -> {});
  }

  /** If {@code updates} throws, the process notices that we have left, and stops its work. */
  Optional<Control.Reply> ask(
      Control.Command command, @Nullable String argument, Consumer<Control.Update> updates)
      throws VaultException {
    return ask(command, argument, null, updates);
  }

  private Optional<Control.Reply> ask(
      Control.Command command,
      @Nullable String argument,
      @Nullable Duration limit,
      Consumer<Control.Update> updates)
      throws VaultException {
    try (SocketChannel channel = connect()) {
      if (limit != null) {
        CompletableFuture.delayedExecutor(limit.toSeconds(), TimeUnit.SECONDS)
            .execute(() -> abandon(channel));
      }
      Control.send(Channels.newOutputStream(channel), new Control.Request(command, argument));
      var in = new BufferedInputStream(Channels.newInputStream(channel));
      while (true) {
        Control.Reply reply = Control.receive(in, Control.Reply.class).orThrow();
        if (reply.update() == null) {
          return Optional.of(reply);
        }
        updates.accept(reply.update());
      }
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** A connection for {@link Frames}; empty if no process answers. */
  Optional<SocketChannel> beginSession() throws VaultException {
    SocketChannel channel;
    try {
      channel = connect();
    } catch (IOException _) {
      return Optional.empty();
    }
    try {
      begin(channel, Control.Command.SESSION);
      return Optional.of(channel);
    } catch (IOException _) {
      abandon(channel);
      return Optional.empty();
    } catch (VaultException e) {
      abandon(channel);
      throw e;
    }
  }

  /** Gives the password to a process that waits for it. */
  void resume(Password password) throws VaultException {
    try (SocketChannel channel = connect()) {
      begin(channel, Control.Command.RESUME);
      PasswordFrame.send(password, channel);
      var _ = Control.receive(Channels.newInputStream(channel), Control.Reply.class).orThrow();
    } catch (IOException _) {
      throw new VaultException(Messages.get("vault.lockedMeanwhile"));
    }
  }

  /** Reads nothing beyond the reply, since the connection goes on. */
  private static void begin(SocketChannel channel, Control.Command command)
      throws VaultException, IOException {
    Control.send(Channels.newOutputStream(channel), new Control.Request(command, null));
    var _ = Control.receive(Channels.newInputStream(channel), Control.Reply.class).orThrow();
  }

  private SocketChannel connect() throws VaultException, IOException {
    for (SocketFolder folder : SocketFolder.of(home)) {
      try (Descriptor sockets = Descriptor.openDirectory(folder.path())) {
        folder.requirePrivate(sockets); // A socket in anyone else's folder could be anyone's.
        return SocketChannel.open(Control.address(sockets, folder.nameOf(key)));
      } catch (IOException _) {
        // None is there, or its process has died.
      } catch (VaultException e) {
        if (!folder.isSpare()) {
          throw e;
        }
      }
    }
    throw new ConnectException();
  }

  private static void abandon(SocketChannel channel) {
    try {
      channel.close();
    } catch (IOException _) {
      // Nothing more to do with it either way.
    }
  }
}
