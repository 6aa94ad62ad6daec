package coffer.witness;

import java.security.GeneralSecurityException;

/** Lets a test in another package be the caller of a sealed call. */
public final class Channels {
  private Channels() {}

  public static Wire.Sealed seal(String sealingKey, String call, byte[] inner)
      throws GeneralSecurityException {
    Channel channel = Channel.to(sealingKey);
    return new Wire.Sealed(
        Hex.random(Wire.NONCE_SIZE),
        channel.encapsulation,
        channel.seal(Channel.Direction.REQUEST, call, inner));
  }
}
