package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Channel;
import coffer.witness.Channel.Direction;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.InstantSource;
import java.util.Set;

/** Turns the text of a request into its answer. */
record Calls(Heads heads, Locks locks, WitnessKey key, Rates vaultRates, InstantSource clock) {
  static final Set<String> NAMES =
      Set.of("info", "heads", "post", "lock", "unlock", "shut", "renew");

  Record answer(String call, String text) throws WitnessException, IOException {
    try {
      var _ = Wire.parse(text, Wire.Hello.class);
      return switch (call) {
        case "info" -> new Wire.About(clock.millis(), key.sealingKey);
        case "heads" -> heads.read(admit(call, Wire.parse(text, Wire.Read.class).token()));
        case "post" -> {
          Wire.Post post = Wire.parse(text, Wire.Post.class);
          yield heads.post(admit(call, Tokens.toRead(post.token())), post);
        }
        default -> answerSealed(call, Wire.parse(text, Wire.Sealed.class));
      };
    } catch (IllegalArgumentException | GeneralSecurityException _) {
      throw new WitnessException(Kind.BAD_REQUEST);
    }
  }

  private Wire.Released answerSealed(String call, Wire.Sealed request)
      throws WitnessException, IOException, GeneralSecurityException {
    Channel channel = Channel.accept(key.sealing, request.encapsulation());
    String text = new String(channel.open(Direction.REQUEST, call, request.sealed()), UTF_8);
    byte[] released =
        switch (call) {
          case "lock" -> {
            Wire.NewLock lock = Wire.parse(text, Wire.NewLock.class);
            yield locks.create(admit(call, Tokens.toRead(lock.token())), lock);
          }
          case "unlock" -> locks.open(Wire.parse(text, Wire.Unlock.class));
          case "renew" -> {
            locks.renew(Wire.parse(text, Wire.Renewal.class));
            yield new byte[0];
          }
          default -> {
            locks.shut(Wire.parse(text, Wire.Shut.class));
            yield new byte[0];
          }
        };
    return new Wire.Released(channel.seal(Direction.ANSWER, call, released));
  }

  /** Each call has its own allowance, so that a reader cannot use up the writers'. */
  private String admit(String call, String readToken) throws WitnessException {
    String vault = Tokens.address(readToken);
    if (!vaultRates.admit(call + vault)) {
      throw new WitnessException(Kind.TOO_FAST);
    }
    return vault;
  }
}
