package coffer.witness.server;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/** Counts for Prometheus. None tells one vault or caller from another. */
final class Metrics {
  static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private static final double[] BOUNDS = {0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5};

  private final Map<String, LongAdder> requests = new ConcurrentSkipListMap<>();
  private final AtomicLongArray buckets = new AtomicLongArray(BOUNDS.length + 1);
  private final LongAdder nanos = new LongAdder();

  void count(String call, String result, long took) {
    String labels = "{call=\"" + call + "\",result=\"" + result + "\"}";
    requests.computeIfAbsent(labels, _ -> new LongAdder()).increment();
    int bucket = 0;
    while (bucket < BOUNDS.length && took / 1e9 > BOUNDS[bucket]) {
      bucket++;
    }
    buckets.incrementAndGet(bucket);
    nanos.add(took);
  }

  /** {@code vaults} is negative while the store does not answer. */
  String text(long vaults) {
    StringBuilder out = new StringBuilder();
    String name = family(out, "requests_total", "counter", "Calls, by their result.");
    requests.forEach((labels, count) -> out.append(name + labels + " " + count.sum() + "\n"));
    String seconds = family(out, "request_seconds", "histogram", "How long calls took.");
    long sum = 0;
    for (int i = 0; i <= BOUNDS.length; i++) {
      sum += buckets.get(i);
      String bound = i < BOUNDS.length ? String.valueOf(BOUNDS[i]) : "+Inf";
      out.append(seconds + "_bucket{le=\"" + bound + "\"} " + sum + "\n");
    }
    out.append(seconds + "_sum " + nanos.sum() / 1e9 + "\n" + seconds + "_count " + sum + "\n");
    if (vaults >= 0) {
      String gauge = family(out, "vaults", "gauge", "Registered vaults.");
      out.append(gauge + " " + vaults + "\n");
    }
    return out.toString();
  }

  private static String family(StringBuilder out, String suffix, String type, String help) {
    String name = "coffer_witness_" + suffix;
    out.append("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n");
    return name;
  }
}
