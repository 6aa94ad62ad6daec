package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The program in dcap/, which verifies an SGX quote. A checkout has it only once it is built. */
public record Dcap(Path program) {
  record Verified(Proof.Sgx enclave, String reportData) {}

  /** The one beside Coffer's native libraries. */
  public static Dcap installed() {
    String folder =
        Splitter.on(':').splitToList(System.getProperty("java.library.path")).getFirst();
    return new Dcap(Path.of(folder, "coffer-dcap"));
  }

  boolean isThere() {
    return Files.isExecutable(program);
  }

  /** Whether it holds is for the examiner to say; this catches the wrong file early. */
  static void checkShape(byte[] collateral) throws Refusal {
    try {
      JsonObject fields =
          JsonFormats.COMPACT.fromJson(new String(collateral, UTF_8), JsonObject.class);
      if (fields != null && fields.has("tcb_info")) {
        return;
      }
    } catch (JsonParseException _) {
      // The same advice holds.
    }
    throw new Refusal(Messages.get("collateral.unreadable"));
  }

  /** {@code root} stands in for Intel's. */
  Verified verify(byte[] quote, byte[] collateral, @Nullable X509Certificate root, Instant now)
      throws IOException, Refusal {
    JsonObject answer =
        ask(
            Map.of(
                "quote",
                HexFormat.of().formatHex(quote),
                "collateral",
                new String(collateral, UTF_8),
                "root",
                root == null ? "" : HexFormat.of().formatHex(Certificates.der(root)),
                "time",
                now.getEpochSecond()));
    if (answer.has("refusal")) {
      String why = Refusal.quoted(answer.get("refusal").getAsString());
      throw new Refusal(
          why.matches(".*[Ee]xpired.*")
              ? Messages.get("collateral.expired")
              : Messages.get("sgx.unverified", why));
    }
    answer.addProperty("root", root == null ? null : Certificates.fingerprint(root));
    return new Verified(
        JsonFormats.COMPACT.fromJson(answer, Proof.Sgx.class),
        answer.get("reportData").getAsString());
  }

  private JsonObject ask(Map<String, Object> question) throws IOException, Refusal {
    Process process =
        new ProcessBuilder(program.toString())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (OutputStream in = process.getOutputStream()) {
      in.write(JsonFormats.COMPACT.toJson(question).getBytes(UTF_8));
    }
    String answer = new String(process.getInputStream().readAllBytes(), UTF_8);
    int status = process.onExit().join().exitValue();
    if (status != 0) { // A stranger's quote must not keep the other requests from being listed.
      throw new Refusal(Messages.get("sgx.verifierExited", status));
    }
    return JsonFormats.COMPACT.fromJson(answer, JsonObject.class);
  }
}
