package coffer.witness.server;

import static coffer.witness.server.Served.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.witness.Crypto;
import coffer.witness.Ecdsa;
import coffer.witness.Head;
import coffer.witness.Http;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException.Kind;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeadsTest {
  @TempDir Path folder;
  private Served witness;
  private WitnessClient client;
  private Writer laptop;

  private void serve(Limits limits) throws IOException {
    witness = new Served(folder, limits, null);
    client = witness.client;
    laptop = Writer.of("ours", witness.key);
  }

  @AfterEach
  void stop() throws IOException {
    witness.close();
  }

  @Test
  void aHeadReplacesOnlyTheOneThatItNamesAndOutlivesTheServer() throws Exception {
    serve(Limits.DEFAULT);
    Head.Signed first = laptop.head(1, "a");
    Wire.Held held = client.post(laptop.token(), first, null);
    witness.now = witness.now.plusSeconds(9);

    assertThat(client.post(laptop.token(), first, null)).isEqualTo(held);
    assertRefused(Kind.CONFLICT, () -> client.post(laptop.token(), laptop.head(1, "b"), null));
    assertRefused(Kind.CONFLICT, () -> client.post(laptop.token(), laptop.head(3, "b"), null));
    Wire.Held second = client.post(laptop.token(), laptop.head(2, "b"), null);
    assertRefused(Kind.CONFLICT, () -> client.post(laptop.token(), first, null));

    witness.close();
    witness = new Served(folder, Limits.DEFAULT, null);
    assertThat(witness.client.heads(laptop.readToken()).heads()).containsExactly(second);
    assertThat(second.received()).isEqualTo(held.received() + 9000);
    assertThat(WitnessClient.keyAt(witness.url + "/")).isEqualTo(witness.key);
    assertThat(Files.getPosixFilePermissions(folder.resolve("key")))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void onlyAVaultsTokenReadsItsHeadsAndOnlyAMembersKeyMovesItsOwn() throws Exception {
    serve(Limits.DEFAULT);
    Wire.Held held = client.post(laptop.token(), laptop.head(1, "a"), null);
    Writer stranger = Writer.of("theirs", witness.key);
    Writer colleague = Writer.of("ours", witness.key);
    Head.Signed next = laptop.head(2, "b");

    assertThat(client.heads(stranger.readToken()).heads()).isEmpty();
    assertThat(client.heads(laptop.vault()).heads()).isEmpty();
    assertRefused(Kind.BAD_SIGNATURE, () -> client.post(stranger.token(), next, null));
    assertRefused(Kind.BAD_SIGNATURE, () -> client.post(laptop.readToken(), next, null));
    assertRefused(
        Kind.BAD_SIGNATURE, () -> client.post(laptop.token(), colleague.sign(next.read()), null));
    assertThat(client.heads(laptop.readToken()).heads()).containsExactly(held);
  }

  @Test
  void anOldAnswerOrAnotherKeysIsNoAnswer() throws Exception {
    serve(Limits.DEFAULT);
    AtomicReference<Http.Reply> cached = new AtomicReference<>();
    HttpServer cache =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    cache.createContext(
        "/",
        exchange -> {
          if (cached.get() == null) {
            cached.set(raw("heads", new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
          }
          exchange.getResponseHeaders().add(Wire.KEY_HEADER, cached.get().key());
          exchange.getResponseHeaders().add(Wire.SIGNATURE_HEADER, cached.get().signature());
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(cached.get().body());
          exchange.close();
        });
    cache.start();
    try {
      var cachedClient =
          new WitnessClient("http://127.0.0.1:" + cache.getAddress().getPort(), witness.key);
      assertThat(cachedClient.heads(laptop.readToken()).heads()).isEmpty();
      assertRefused(Kind.UNREACHABLE, () -> cachedClient.heads(laptop.readToken()));
    } finally {
      cache.stop(0);
    }
    assertRefused(Kind.OTHER_KEY, () -> new WitnessClient(witness.url, laptop.member()).info());
    assertRefused(Kind.UNREACHABLE, () -> WitnessClient.keyAt(witness.url + "/elsewhere"));
  }

  @Test
  void newVaultsNeedAnInvitationAndRoom() throws Exception {
    serve(new Limits(1, 2, 100, 100, Set.of("come in")));
    Writer second = Writer.of("ours", witness.key);
    Writer third = Writer.of("ours", witness.key);
    Writer other = Writer.of("theirs", witness.key);

    assertRefused(Kind.NOT_INVITED, () -> client.post(laptop.token(), laptop.head(1, ""), null));
    assertRefused(Kind.NOT_INVITED, () -> client.post(laptop.token(), laptop.head(1, ""), "hi"));
    client.post(laptop.token(), laptop.head(1, ""), "come in");
    client.post(second.token(), second.head(1, ""), null);
    assertRefused(Kind.TOO_MANY_MEMBERS, () -> client.post(third.token(), third.head(1, ""), null));
    assertRefused(
        Kind.TOO_MANY_VAULTS, () -> client.post(other.token(), other.head(1, ""), "come in"));
    client.post(laptop.token(), laptop.head(2, ""), null);
    assertThat(client.heads(laptop.readToken()).heads()).hasSize(2);
  }

  @Test
  void ratesAreLimitedForEachVaultAndEachAddress() throws Exception {
    serve(new Limits(10, 10, 2, 1, null));
    for (int i = 0; i < 5; i++) {
      client.heads(laptop.readToken());
    }

    assertThatThrownBy(() -> client.heads(laptop.readToken())).hasMessageContaining("too many");
    for (int i = 1; i <= 4; i++) {
      client.post(laptop.token(), laptop.head(i, ""), null);
    }
    assertThatThrownBy(client::info).hasMessageContaining("too many");
    witness.now = witness.now.plusSeconds(5);
    assertThat(client.heads(laptop.readToken()).heads()).hasSize(1);
  }

  @Test
  void whatIsMalformedOrTooLargeIsRefusedByName() throws Exception {
    serve(Limits.DEFAULT);
    String nonce = "{\"nonce\":\"" + "0".repeat(32) + "\"";
    String token = nonce + ",\"token\":\"" + laptop.token() + "\"";
    String head = token + ",\"head\":{\"signature\":\"" + "0".repeat(128) + "\",\"text\":";
    String sealed = nonce + ",\"sealed\":\"zz\",\"encapsulation\":\"";
    for (String call : List.of("post", "unlock")) {
      for (String body :
          List.of(
              "",
              "null",
              "[".repeat(5000),
              "{}",
              token + "}",
              head + "\"{}\"}}",
              head + "\"\\u0000\"}}",
              sealed + "0".repeat(130) + "\"}",
              sealed + "04" + "1".repeat(128) + "\"}",
              sealed + laptop.member() + "\"}")) {
        assertThat(raw(call, body).body()).as(body).asString(UTF_8).contains("bad-request");
      }
    }
    assertThat(raw("post", " ".repeat(Wire.MAX_REQUEST + 1)).status()).isEqualTo(413);
    assertThat(raw("delete", "{}").status()).isEqualTo(404);
    Head.Signed large = laptop.head(1, "x".repeat(Wire.MAX_HEAD));
    assertRefused(Kind.TOO_LARGE, () -> client.post(laptop.token(), large, null));
    assertThat(witness.log).isEmpty();
  }

  @Test
  void healthAndMetricsFollowTheStore() throws Exception {
    serve(Limits.DEFAULT);
    client.post(laptop.token(), laptop.head(1, ""), null);

    assertThat(get("/healthz")).isEqualTo("ok\n");
    assertThat(get("/metrics").lines())
        .contains(
            "coffer_witness_requests_total{call=\"post\",result=\"ok\"} 1",
            "coffer_witness_request_seconds_bucket{le=\"+Inf\"} 1",
            "coffer_witness_vaults 1");
    witness.store.close();
    assertThatThrownBy(() -> get("/healthz")).hasMessageContaining("503");
    assertRefused(Kind.UNAVAILABLE, () -> client.post(laptop.token(), laptop.head(2, ""), null));
    assertThat(witness.log).first().asString().startsWith("The store has failed");
  }

  @Test
  void tlsTakesPemFilesAndTheClientChecksTheCertificate() throws Exception {
    Path chain = folder.resolve("chain.pem");
    Path key = folder.resolve("key.pem");
    String command =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=witness"
            + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out chain.pem";
    assertThat(
            new ProcessBuilder(command.split(" ", 0)).directory(folder.toFile()).start().waitFor())
        .isZero();
    witness = new Served(folder, Limits.DEFAULT, Tls.read(chain, key));

    Http trusting = new Http(witness.url, WitnessClient.PATIENCE.multipliedBy(6), chain);
    assertThat(new WitnessClient(trusting, witness.key, Ecdsa.JDK).info().sealingKey())
        .hasSize(2 * Crypto.KEY_SIZE);
    assertRefused(Kind.UNREACHABLE, witness.client::info);
    assertThatThrownBy(() -> Tls.read(key, key)).hasMessageContaining("not a chain");
    assertThatThrownBy(() -> Tls.read(chain, chain)).hasMessageContaining("PKCS #8");
  }

  private Http.Reply raw(String call, String body) throws IOException {
    return new Http(witness.url, WitnessClient.PATIENCE)
        .post(Wire.PREFIX + call, body.getBytes(UTF_8), Wire.MAX_ANSWER);
  }

  private String get(String path) throws IOException {
    try (InputStream in = URI.create(witness.url + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
