package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.Meter;
import coffer.internal.JsonFormats;
import coffer.posix.Descriptor;
import coffer.sgx.NameBytes;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.hash.Hashing;
import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The control socket's protocol, in lines of JSON. A connection carries one request, any number of
 * updates on long work, and one final reply.
 */
final class Control {
  private static final int MAX_LINE = 8 << 20;
  static final Gson GSON = JsonFormats.COMPACT;

  /**
   * By its name, an argument of {@link Command#STATUS} that spares the look for alerts. An older
   * process ignores it.
   */
  enum Brief {
    ALONE,
    /** The last look may have begun before the witness's last answer. */
    WITH_WITNESS
  }

  enum Command {
    STATUS,
    LOCK,
    FORCE_LOCK,
    TO_STORED,
    TO_PLAIN,
    JOB,
    SYNC,
    SYNC_STATUS,
    SYNC_FOLLOW,
    /** After its reply, the connection carries {@link Frames}. */
    SESSION,
    /** After its first reply, the connection carries the password. */
    RESUME;

    boolean needsKeys() {
      return switch (this) {
        case STATUS, LOCK, FORCE_LOCK, SYNC_STATUS, SYNC_FOLLOW, RESUME -> false;
        case TO_STORED, TO_PLAIN, JOB, SYNC, SESSION -> true;
      };
    }
  }

  record Request(@Nullable Command command, @Nullable String argument) {}

  /** A job's progress, the next part of its answer, or a warning. */
  record Update(Meter.@Nullable Reading reading, @Nullable String part, @Nullable String warning) {
    Update(Meter.@Nullable Reading reading, @Nullable String part) {
      this(reading, part, null);
    }
  }

  /** An update, a failure, or else whatever the command yields. */
  record Reply(
      @Nullable Update update,
      @Nullable Reason failure,
      @Nullable String text,
      @Nullable MountStatus status,
      boolean historyOff) {
    static final Reply DONE = new Reply(null, null, null, null, false);

    static Reply of(Update update) {
      return new Reply(update, null, null, null, false);
    }

    static Reply of(String text) {
      return new Reply(null, null, text, null, false);
    }

    static Reply of(MountStatus status) {
      return new Reply(null, null, null, status, false);
    }

    static Reply failed(VaultException e) {
      return new Reply(null, e.reason(), e.getMessage(), null, e.isHistoryOff());
    }

    Reply orThrow() throws VaultException {
      if (failure != null) {
        throw historyOff
            ? VaultException.historyOff(String.valueOf(text))
            : new VaultException(failure, String.valueOf(text));
      }
      return this;
    }
  }

  private Control() {}

  static VaultException tooOld() {
    return new VaultException(Messages.get("process.tooOld"));
  }

  /** Names a vault's socket and its log. */
  static String key(Path vault) {
    return Hashing.sha256().hashString(vault.toString(), UTF_8).toString().substring(0, 32);
  }

  /** Goes through a descriptor, since a socket's path may have only 107 bytes. */
  static UnixDomainSocketAddress address(Descriptor sockets, String name) {
    return UnixDomainSocketAddress.of(sockets.procPath().resolve(name));
  }

  static void send(OutputStream out, Record message) throws IOException {
    out.write(line(message));
    out.flush();
  }

  static byte[] line(Record message) {
    return (NameBytes.escapeInJson(GSON.toJson(message)) + "\n").getBytes(UTF_8);
  }

  static <T extends Record> T receive(InputStream in, Class<T> type) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      if (line.size() == MAX_LINE) {
        throw new IOException(Messages.get("control.tooLong"));
      }
      line.write(next);
    }
    try {
      T message = GSON.fromJson(line.toString(UTF_8), type);
      if (message == null) {
        throw new IOException(Messages.get("control.empty"));
      }
      return message;
    } catch (JsonParseException e) {
      throw new IOException(Messages.get("control.malformed"), e);
    }
  }
}
