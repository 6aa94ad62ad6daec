package coffer.fs;

import static coffer.fs.Computer.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.heads.TestWitness;
import coffer.sgx.CheapSlot;
import coffer.vault.Witness;
import coffer.witness.Channel;
import coffer.witness.Hex;
import coffer.witness.Http;
import coffer.witness.Wire;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.bitcoinj.crypto.MnemonicCode;
import org.junit.jupiter.api.Test;

/** What a witness learns, by every field of every request, with the sealed ones opened. */
class WitnessPrivacyTest extends WithOneComputer {
  private final List<Map.Entry<String, String>> requests = new CopyOnWriteArrayList<>();
  private final SetMultimap<String, String> fields = HashMultimap.create();

  @Test
  void theWitnessIsSentNoSizeContentsOrKeyAndNotTheVaultsId() throws Exception {
    a.close();
    String vaultId = a.locked().devices().roster().vaultId();
    Path slot = a.home.resolve("data/vaults/" + vaultId + "/slot");
    CheapSlot.rewrite(slot, "secret");
    byte[] contents = Tree.random(54_321);
    try (TestWitness witness = new TestWitness(folder.resolve("witness"))) {
      Witness.Address real = witness.address();
      HttpServer relay = relayTo(real.url());
      try {
        String url = "http://127.0.0.1:" + relay.getAddress().getPort();
        a.locked().witness().set(new Witness.Address(url, real.key()), true, null, PASSWORD);
        a.locked().witness().require(PASSWORD);
        a.unlock().tree.write("plans", contents);
        a.close();
      } finally {
        relay.stop(0);
      }
    }
    readRequests(folder.resolve("witness/first/key"));

    assertThat(fields.keySet())
        .as("a new field needs a look at docs/security.md")
        .containsExactlyInAnyOrder(
            "nonce token vault member previous counter signature roster revocations stream sequence hash unlocked id verifier shutBy box"
                .split(" "));
    assertThat(fields.values())
        .as("hashes, public keys and the like, flags, and counts too small to be a size")
        .allMatch(value -> value.matches("[0-9a-f]{32,}|true|false|[0-9]{1,2}"));
    assertThat(fields.values().toString())
        .doesNotContain(
            vaultId,
            Hex.of(contents).substring(0, 16),
            Hex.of(MnemonicCode.INSTANCE.toEntropy(a.words)),
            Hex.of(Files.readAllBytes(slot)).substring(2 * 41, 2 * 73)); // The device secret.
  }

  private HttpServer relayTo(String url) throws Exception {
    Http witness = new Http(url, Duration.ofSeconds(30));
    var relay = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    relay.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          byte[] body = exchange.getRequestBody().readAllBytes();
          requests.add(Map.entry(path.substring(Wire.PREFIX.length()), new String(body, UTF_8)));
          Http.Reply reply = witness.post(path, body, Wire.MAX_ANSWER);
          exchange.getResponseHeaders().add(Wire.SIGNATURE_HEADER, reply.signature());
          exchange.sendResponseHeaders(reply.status(), reply.body().length);
          exchange.getResponseBody().write(reply.body());
          exchange.close();
        });
    relay.start();
    return relay;
  }

  private void readRequests(Path keyFile) throws Exception {
    JsonObject saved = JsonParser.parseString(Files.readString(keyFile)).getAsJsonObject();
    byte[] encoded = Hex.bytes(saved.getAsJsonObject("sealing").get("privateKey").getAsString());
    PrivateKey key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(encoded));
    for (Map.Entry<String, String> sent : requests) {
      JsonObject request = JsonParser.parseString(sent.getValue()).getAsJsonObject();
      if (request.has("sealed")) {
        byte[] plain =
            Channel.accept(key, request.remove("encapsulation").getAsString())
                .open(
                    Channel.Direction.REQUEST, sent.getKey(), request.get("sealed").getAsString());
        request.add("sealed", JsonParser.parseString(new String(plain, UTF_8)));
      }
      note("", request);
    }
  }

  private void note(String name, JsonElement value) {
    if (value.isJsonObject()) {
      value.getAsJsonObject().asMap().forEach(this::note);
    } else if (value.isJsonArray()) {
      value.getAsJsonArray().forEach(item -> note(name, item));
    } else if (name.equals("text")) {
      note(name, JsonParser.parseString(value.getAsString()));
    } else {
      fields.put(name, value.getAsString());
    }
  }
}
