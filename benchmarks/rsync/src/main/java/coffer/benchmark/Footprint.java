package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Watches the memory and the descriptors of a file system's process, until it is closed. */
final class Footprint implements AutoCloseable {
  private static final long SAMPLE_NANOS = 20_000_000;

  private final Path proc;
  private final AtomicLong descriptors = new AtomicLong();
  private volatile boolean closed;

  Footprint(ProcessHandle process) {
    proc = Path.of("/proc", Long.toString(process.pid()));
    Thread.ofPlatform().daemon().start(this::sample);
  }

  double residentMegabytes() throws IOException {
    return megabytes("VmRSS:");
  }

  double peakMegabytes() throws IOException {
    return megabytes("VmHWM:");
  }

  long peakDescriptors() throws IOException {
    return descriptors.accumulateAndGet(countDescriptors(), Math::max);
  }

  private void sample() {
    try {
      while (!closed) {
        peakDescriptors();
        LockSupport.parkNanos(SAMPLE_NANOS);
      }
    } catch (IOException _) {
      // Whoever asks for the peak meets the same failure.
    }
  }

  /** Since Linux 6.2 the folder's size is the count, even of a process that forbids looking in. */
  private long countDescriptors() throws IOException {
    long count = Files.size(proc.resolve("fd"));
    if (count > 0) {
      return count;
    }
    try (Stream<Path> open = Files.list(proc.resolve("fd"))) {
      return open.count();
    }
  }

  private double megabytes(String field) throws IOException {
    for (String line : Files.readAllLines(proc.resolve("status"))) {
      if (line.startsWith(field)) {
        return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
      }
    }
    throw new IOException("its process ended");
  }

  @Override
  public void close() {
    closed = true;
  }
}
