package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.internal.Messages;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.time.Instant;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A device or a recovery key, as the roster has it.
 *
 * @param id in hex
 * @param signingKey an uncompressed P-256 point, in hex
 * @param name what a device calls itself, which anyone may choose; empty for a recovery key
 */
public record Member(
    String id,
    Role role,
    String name,
    State state,
    Act added,
    @Nullable Act revoked,
    String signingKey) {
  private static final int MAX_NAME_BYTES = 64;
  private static final int SHORT_ID = 8;

  /** What kind of member. */
  public enum Role {
    DEVICE,
    RECOVERY_KEY
  }

  /** Whether it is given new keys. */
  public enum State {
    ACTIVE,
    REVOKED,
    /** Added by a member whose revocation knew nothing of that. */
    VOID;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Which member signed a change, and when by its own clock. */
  public record Act(String by, Instant time) {}

  public boolean isActive() {
    return state == State.ACTIVE;
  }

  /** What revoked it, or else what added it. */
  public Act lastAct() {
    return revoked != null ? revoked : added;
  }

  /** Enough of the id to tell members apart by eye. */
  public String shortId() {
    return id.substring(0, SHORT_ID);
  }

  /** For messages, with nothing in it that could forge a line. */
  public String label() {
    String called =
        role == Role.DEVICE ? name.replaceAll("\\p{Cc}", "?") : Messages.get("member.recoveryKey");
    return called + " (" + shortId() + ")";
  }

  /** Cuts a long name between two characters. */
  static byte[] encodeName(String name) {
    ByteBuffer out = ByteBuffer.allocate(MAX_NAME_BYTES);
    UTF_8
        .newEncoder()
        .onMalformedInput(CodingErrorAction.REPLACE)
        .encode(CharBuffer.wrap(name), out, true);
    return Arrays.copyOf(out.array(), out.position());
  }
}
