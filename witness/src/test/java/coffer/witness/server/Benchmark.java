package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Crypto;
import coffer.witness.Hex;
import coffer.witness.Http;
import coffer.witness.Wire;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * What benchmarks/witness/run runs. Heads are signed ahead and answers are not verified, since
 * callers do both on their own computers.
 */
public final class Benchmark {
  private static final int CALLERS = 32;

  /** With the rest, as long as the head of a vault with one writer. */
  private static final String STATE = "x".repeat(330);

  private Benchmark() {}

  /** Takes a folder to work in, the number of vaults, and the stores. */
  public static void main(String[] arguments) throws Exception {
    System.setProperty("http.maxConnections", String.valueOf(CALLERS));
    System.out.println("| store | call | a second | median | 99th percentile | CPU for each |");
    System.out.println("| --- | --- | --- | --- | --- | --- |");
    for (String store : List.of(arguments).subList(2, arguments.length)) {
      Path folder = Files.createTempDirectory(Path.of(arguments[0]), "witness");
      boolean etcd = store.equals("etcd");
      try (Cluster cluster =
          new Cluster(folder, etcd ? 3 : 0, etcd ? 2 : 1, Cluster::fromProduct)) {
        measure(store, cluster, Integer.parseInt(arguments[1]));
      } finally {
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    }
  }

  private static void measure(String store, Cluster cluster, int vaults) throws Exception {
    KeyPair keys = Crypto.newKeyPair();
    List<Writer> writers =
        IntStream.range(0, vaults).mapToObj(i -> Writer.of("v" + i, cluster.key, keys)).toList();
    List<String> rounds = List.of("first head", "", "next head"); // The second is to warm up.
    for (int i = 0; i < rounds.size(); i++) {
      int counter = i + 1;
      String row =
          run(
              cluster,
              "post",
              writers,
              writer -> new Wire.Post(nonce(), writer.token(), writer.head(counter, STATE), null));
      if (!rounds.get(i).isEmpty()) {
        System.out.printf("| %s | %s | %s |%n", store, rounds.get(i), row);
      }
    }
    String row = run(cluster, "heads", writers, one -> new Wire.Read(nonce(), one.readToken()));
    System.out.printf("| %s | read | %s |%n", store, row);
  }

  private static String run(
      Cluster cluster, String call, List<Writer> writers, Function<Writer, Record> request)
      throws Exception {
    List<byte[]> bodies =
        writers.parallelStream()
            .map(writer -> Wire.JSON.toJson(request.apply(writer)).getBytes(UTF_8))
            .toList();
    List<Http> servers =
        cluster.urls.stream().map(url -> new Http(url, Duration.ofMinutes(1))).toList();
    long[] took = new long[bodies.size()];
    AtomicInteger next = new AtomicInteger();
    Callable<Void> caller =
        () -> {
          for (int i = next.getAndIncrement(); i < took.length; i = next.getAndIncrement()) {
            long sent = System.nanoTime();
            Http.Reply reply =
                servers
                    .get(i % servers.size())
                    .post(Wire.PREFIX + call, bodies.get(i), Wire.MAX_ANSWER);
            took[i] = System.nanoTime() - sent;
            if (reply.status() != 200) {
              throw new IOException(new String(reply.body(), UTF_8));
            }
          }
          return null;
        };
    Duration spent = cluster.processorTime();
    long began = System.nanoTime();
    try (ExecutorService threads = Executors.newFixedThreadPool(CALLERS)) {
      for (Future<Void> done : threads.invokeAll(Collections.nCopies(CALLERS, caller))) {
        done.get();
      }
    }
    double seconds = (System.nanoTime() - began) / 1e9;
    Arrays.sort(took);
    return "%,.0f | %.0f ms | %.0f ms | %.2f ms"
        .formatted(
            took.length / seconds,
            took[took.length / 2] / 1e6,
            took[took.length * 99 / 100] / 1e6,
            cluster.processorTime().minus(spent).toNanos() / 1e6 / took.length);
  }

  private static String nonce() {
    return Hex.random(Wire.NONCE_SIZE);
  }
}
