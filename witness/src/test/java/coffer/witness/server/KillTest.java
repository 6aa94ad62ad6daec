package coffer.witness.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.witness.Head;
import coffer.witness.Wire;
import coffer.witness.WitnessClient;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pairs of rivals race for every counter, while each process in turn gets SIGKILL. */
@Tag("slow")
class KillTest {
  private static final int VAULTS = 3;
  private static final int ROUNDS = Boolean.getBoolean("coffer.long") ? 5 : 1;

  private final AtomicLongArray acknowledged = new AtomicLongArray(VAULTS);
  private volatile boolean ended;

  @TempDir Path folder;

  @Test
  void sqliteLosesNothing() throws Exception {
    try (Cluster cluster = new Cluster(folder, 0, 1, Cluster::fromClasses)) {
      killEach(cluster);
    }
  }

  @Test
  void threeMembersOfEtcdAndTwoServersLoseNothingAndGoOn() throws Exception {
    assumeTrue(Cluster.hasEtcd(), "needs etcd, from the package etcd-server");
    try (Cluster cluster = new Cluster(folder, 3, 2, Cluster::fromClasses)) {
      killEach(cluster);
    }
  }

  private void killEach(Cluster cluster) throws Exception {
    List<WitnessClient> servers =
        cluster.urls.stream().map(url -> new WitnessClient(url, cluster.key)).toList();
    List<Writer> writers =
        IntStream.range(0, VAULTS).mapToObj(i -> Writer.of("vault " + i, cluster.key)).toList();
    List<Future<Head.Signed>> races = new ArrayList<>();
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (int i = 0; i < VAULTS; i++) {
        int vault = i;
        races.add(threads.submit(() -> race(threads, servers, writers.get(vault), vault)));
      }
      try {
        for (int round = 0; round < ROUNDS; round++) {
          for (Cluster.Part part : cluster.parts) {
            awaitProgress(races);
            part.kill();
            if (cluster.parts.size() > 1) {
              awaitProgress(races);
            }
            part.restart();
          }
        }
        awaitProgress(races);
      } finally {
        ended = true;
        for (Future<Head.Signed> race : races) { // Before their threads are taken away.
          race.get();
        }
      }
    }
    for (int i = 0; i < VAULTS; i++) {
      for (WitnessClient server : servers) {
        assertThat(server.heads(writers.get(i).readToken()).heads())
            .extracting(Wire.Held::head)
            .containsExactly(races.get(i).get());
      }
    }
  }

  /** Were an acknowledged head lost, both rivals for the next counter would be refused. */
  private Head.Signed race(
      ExecutorService threads, List<WitnessClient> servers, Writer writer, int vault)
      throws Exception {
    Head.Signed winner = null;
    for (long counter = 1; !ended; counter++) {
      List<Head.Signed> rivals = List.of(writer.head(counter, "a"), writer.head(counter, "b"));
      List<Callable<Boolean>> both =
          List.of(
              () -> post(servers, 0, writer, rivals.get(0)),
              () -> post(servers, 1, writer, rivals.get(1)));
      List<Future<Boolean>> won = threads.invokeAll(both);
      assertThat(List.of(won.get(0).get(), won.get(1).get()))
          .as("counter %d", counter)
          .containsExactlyInAnyOrder(true, false);
      winner = rivals.get(won.get(0).get() ? 0 : 1);
      acknowledged.set(vault, counter);
      Thread.sleep(20); // Leaves time for what restarts.
    }
    return winner;
  }

  private static boolean post(
      List<WitnessClient> servers, int first, Writer writer, Head.Signed head) throws Exception {
    for (int attempt = first; ; attempt++) {
      try {
        var _ = servers.get(attempt % servers.size()).post(writer.token(), head, null);
        return true;
      } catch (WitnessException e) {
        if (e.kind == Kind.CONFLICT) {
          return false;
        }
        if ((e.kind != Kind.UNREACHABLE && e.kind != Kind.UNAVAILABLE) || attempt > 2000) {
          throw e;
        }
        Thread.sleep(50);
      }
    }
  }

  private void awaitProgress(List<Future<Head.Signed>> races) throws Exception {
    for (int i = 0; i < VAULTS; i++) {
      int vault = i;
      long goal = acknowledged.get(vault) + 3;
      Cluster.await(
          () ->
              races.get(vault).isDone()
                  ? races.get(vault).get() != null
                  : acknowledged.get(vault) >= goal);
    }
  }
}
