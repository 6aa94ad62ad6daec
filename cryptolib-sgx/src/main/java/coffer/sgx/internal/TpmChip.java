package coffer.sgx.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.Map;

/**
 * A TPM's part in attestation. Its calls fail with a {@code ProtectionException}.
 *
 * @param tcti names it as tpm2-tss does
 */
public record TpmChip(String tcti) {
  /** The one that guards this device's secrets. */
  public static final TpmChip OWN = new TpmChip("");

  /**
   * Its endorsement {@code certificate}, any {@code issuers}, and a {@code key} for the request.
   */
  public Map<String, byte[]> offer(String requestId) {
    byte[][] parts = NativeTpm.offer(tcti.getBytes(UTF_8), HexFormat.of().parseHex(requestId));
    return Map.of("certificate", parts[0], "issuers", parts[1], "key", parts[2]);
  }

  /**
   * A {@code quote}, its {@code signature} and the {@code pcrs}; nothing for another's credential.
   */
  public Map<String, byte[]> answer(String requestId, byte[] credential) {
    byte[][] parts =
        NativeTpm.answer(tcti.getBytes(UTF_8), HexFormat.of().parseHex(requestId), credential);
    return parts[0].length == 0
        ? Map.of()
        : Map.of("quote", parts[0], "signature", parts[1], "pcrs", parts[2]);
  }
}
