package coffer.witness.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Ecdsa;
import coffer.witness.Wire;
import coffer.witness.store.EtcdStore;
import coffer.witness.store.SqliteStore;
import coffer.witness.store.Store;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Witnesses and their store as processes on loopback, any of which can be killed. */
final class Cluster implements AutoCloseable {
  /** How a server is started. Its key and any SQLite file are in {@code folder}. */
  interface Starter {
    List<String> command(Path folder, String url, List<String> etcd);
  }

  /** One of the processes. */
  final class Part {
    private final List<String> command;
    private final String health;
    private Process process;

    private Part(String health, List<String> command) throws IOException {
      this.command = command;
      this.health = health;
      parts.add(this);
      start();
    }

    void kill() throws InterruptedException {
      process.destroyForcibly().waitFor();
    }

    void restart() throws Exception {
      start();
      awaitHealth();
    }

    private void start() throws IOException {
      process =
          new ProcessBuilder(command)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
              .start();
    }

    private void awaitHealth() throws Exception {
      await(
          () -> {
            URLConnection connection = URI.create(health).toURL().openConnection();
            connection.setReadTimeout(5000);
            try (InputStream in = connection.getInputStream()) {
              return new String(in.readAllBytes(), UTF_8).matches("(?s).*(ok|true).*");
            } catch (IOException e) {
              if (!process.isAlive()) {
                throw new IOException(Files.readString(folder.resolve("log")), e);
              }
              return false;
            }
          });
    }
  }

  final List<Part> parts = new ArrayList<>();
  final List<String> urls = new ArrayList<>();
  final String key;
  private final Path folder;

  /** With no members of etcd, the store is SQLite. */
  Cluster(Path folder, int etcdMembers, int servers, Starter starter) throws Exception {
    this.folder = folder;
    WitnessKey.create(folder.resolve("key"));
    key = WitnessKey.read(folder.resolve("key")).publicKey();
    List<String> free = freeUrls(2 * etcdMembers + servers);
    List<String> stores = new ArrayList<>(free.subList(0, etcdMembers));
    try {
      startEtcd(stores, free.subList(etcdMembers, 2 * etcdMembers));
      for (String url : free.subList(2 * etcdMembers, free.size())) {
        List<String> command = starter.command(folder, url, stores);
        Collections.rotate(stores, 1);
        urls.add(url);
        var _ = new Part(url + "/healthz", command);
      }
      for (Part part : parts) {
        part.awaitHealth();
      }
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  /** This module's own classes, for its tests, which run before the command is built. */
  static List<String> fromClasses(Path folder, String url, List<String> etcd) {
    List<String> command = new ArrayList<>();
    Collections.addAll(
        command,
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Djava.io.tmpdir=" + folder,
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
        System.getProperty("java.class.path"),
        Cluster.class.getName(),
        folder.toString(),
        url);
    command.addAll(etcd);
    return command;
  }

  /** The {@code coffer} on the path. */
  static List<String> fromProduct(Path folder, String url, List<String> etcd) {
    return List.of(
        "coffer",
        "witness",
        "serve",
        "--listen=" + URI.create(url).getAuthority(),
        "--key-file=" + folder.resolve("key"),
        "--max-rate=1000000",
        etcd.isEmpty() ? "--data=" + folder : "--etcd=" + String.join(",", etcd));
  }

  /** A server, without the limits on rates that one busy caller would meet. */
  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    List<String> etcd = List.of(arguments).subList(2, arguments.length);
    Store store =
        etcd.isEmpty() ? new SqliteStore(folder.resolve("witness.db")) : new EtcdStore(etcd);
    new WitnessServer(
            new InetSocketAddress(
                InetAddress.getLoopbackAddress(), URI.create(arguments[1]).getPort()),
            null,
            WitnessKey.read(folder.resolve("key")),
            store,
            new Limits(Long.MAX_VALUE, Wire.MAX_MEMBERS, 1_000_000, 1_000_000, null),
            Ecdsa.JDK,
            InstantSource.system(),
            System.err::println)
        .join();
  }

  /** Of all its processes so far. */
  Duration processorTime() {
    return parts.stream()
        .map(part -> part.process.info().totalCpuDuration().orElseThrow())
        .reduce(Duration.ZERO, Duration::plus);
  }

  static boolean hasEtcd() {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator, 0))
        .anyMatch(folder -> Files.isExecutable(Path.of(folder, "etcd")));
  }

  static void await(Callable<Boolean> condition) throws Exception {
    long end = System.nanoTime() + Duration.ofMinutes(2).toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - end > 0) {
        throw new AssertionError("That did not come about in two minutes.");
      }
      Thread.sleep(50);
    }
  }

  @Override
  public void close() {
    parts.forEach(part -> part.process.destroyForcibly().onExit().join());
  }

  private void startEtcd(List<String> clients, List<String> peers) throws IOException {
    String all =
        IntStream.range(0, peers.size())
            .mapToObj(i -> "m" + i + "=" + peers.get(i))
            .collect(Collectors.joining(","));
    for (int i = 0; i < clients.size(); i++) {
      var _ =
          new Part(
              clients.get(i) + "/health",
              List.of(
                  "etcd",
                  "--name=m" + i,
                  "--data-dir=" + folder.resolve("m" + i),
                  "--listen-client-urls=" + clients.get(i),
                  "--advertise-client-urls=" + clients.get(i),
                  "--listen-peer-urls=" + peers.get(i),
                  "--initial-advertise-peer-urls=" + peers.get(i),
                  "--initial-cluster=" + all));
    }
  }

  /** Below the ports that the kernel gives to connections, one of which could take a killed one. */
  private static List<String> freeUrls(int count) {
    List<String> found = new ArrayList<>();
    for (int port = 20_000 + (int) (ProcessHandle.current().pid() % 1000) * 10;
        found.size() < count;
        port++) {
      try (var _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        found.add("http://127.0.0.1:" + port);
      } catch (IOException _) {
        // In use.
      }
    }
    return found;
  }
}
