package coffer.benchmark;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "benchmarks/rsync/run",
    description =
        "Times rsync of one large file and of a tree, in and out, through Coffer and its peers,"
            + " and checks every byte that comes out.",
    showDefaultValues = true)
final class Benchmark implements Callable<Integer> {
  private static final long TOUCHED_BYTES = 1L << 30;

  @Option(names = "--dir", description = "Work in a new folder under this one.")
  private Path parent = Path.of("/dev/shm");

  @Option(names = "--mib", description = "The large file's size.")
  private int mebibytes = 256;

  @Option(names = "--tree", description = "The tree to copy.")
  private Path tree = Path.of("/usr/include");

  @Option(names = "--rounds", description = "How many runs each median is taken over.")
  private int rounds = 3;

  @Option(names = "--protection", description = "The sealed vault's, such as sgx-simulated.")
  private String protection = "software";

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  private final Results results = new Results();

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new Benchmark()).execute(arguments));
  }

  @Override
  public Integer call() {
    if (rounds < 1 || mebibytes < 1 || !Files.isDirectory(tree) || !Files.isDirectory(parent)) {
      System.err.println("--rounds and --mib must be positive, and --tree and --dir folders.");
      return 2;
    }
    try {
      Shell shell = new Shell(Files.createTempDirectory(parent.toRealPath(), "coffer-benchmark-"));
      try {
        measure(shell);
      } finally {
        remove(shell.folder());
      }
      return 0;
    } catch (IOException e) {
      System.err.println("The benchmark failed: " + e.getMessage());
      return 1;
    }
  }

  private void measure(Shell shell) throws IOException {
    Path sources = Files.createDirectory(shell.folder().resolve("sources"));
    writeRandom(sources.resolve("file"));
    shell.run("rsync", "-a", tree.toRealPath() + "/", sources.resolve("tree"));
    // Subjects take turns, so that a slow minute does not fall on one of them alone.
    for (int round = 1; round <= rounds; round++) {
      for (Subject subject : Subject.values()) {
        System.err.printf("Round %d of %d: %s%n", round, rounds, subject.label);
        Shell own = new Shell(Files.createDirectory(shell.folder().resolve(subject.name())));
        subject.create(own, protection);
        copyInAndOut(subject, own, sources.resolve("file"));
        copyInAndOut(subject, own, sources.resolve("tree"));
        remove(own.folder());
      }
    }
    System.out.println(results.table());
    describeRun(shell, sources);
  }

  /** Each direction has a new mount, so that nothing comes from its caches and no JVM is warm. */
  private void copyInAndOut(Subject subject, Shell shell, Path source) throws IOException {
    String name = source.getFileName().toString();
    time(subject, shell, "rsync " + name + " in", source.toString(), "mnt/");
    time(subject, shell, "rsync " + name + " out", "mnt/" + name, "out/");
    shell.run("diff", "--recursive", "--brief", "--no-dereference", source, "out/" + name);
  }

  private void time(Subject subject, Shell shell, String work, String from, String to)
      throws IOException {
    shell.run("sync", "--file-system", ".");
    try (Subject.Mounted _ = subject.mount(shell)) {
      touchMemory();
      long start = System.nanoTime();
      shell.run("rsync", "-a", from, to);
      results.add(work, subject, (System.nanoTime() - start) / 1e9);
    }
  }

  /**
   * A virtual machine hands idle memory back to its host, and whoever touches it next waits for it.
   * That can double a timing at random, so it is paid here, for every subject alike.
   */
  private void touchMemory() {
    try (Arena arena = Arena.ofConfined()) {
      arena.allocate(TOUCHED_BYTES); // Which fills it with zeros.
    }
  }

  private void describeRun(Shell shell, Path sources) throws IOException {
    long files;
    try (Stream<Path> paths = Files.walk(sources.resolve("tree"))) {
      files = paths.filter(path -> Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)).count();
    }
    System.out.printf(
        "Median of %d; a file of %d MiB and a tree of %d files, on %s; every byte came back.%n",
        rounds, mebibytes, files, Files.getFileStore(shell.folder()).type());
    System.out.printf(
        "%d cores; %s; %s; %s.%n",
        Runtime.getRuntime().availableProcessors(),
        shell.run(Subject.coffer(), "--version"),
        shell.run("gocryptfs", "-version").replaceAll(";.*", ""),
        CryptomatorPeer.version());
  }

  private void writeRandom(Path file) throws IOException {
    Random random = new Random(1);
    byte[] mebibyte = new byte[1 << 20];
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int i = 0; i < mebibytes; i++) {
        random.nextBytes(mebibyte);
        out.write(mebibyte);
      }
    }
  }

  private void remove(Path folder) throws IOException {
    Shell outside = new Shell(parent);
    outside.run("chmod", "-R", "u+rwX", folder);
    outside.run("rm", "-rf", "--one-file-system", folder);
  }
}
