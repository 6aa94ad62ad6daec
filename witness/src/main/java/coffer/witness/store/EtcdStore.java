package coffer.witness.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.witness.Http;
import coffer.witness.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An etcd cluster, through its JSON gateway. It stays with one member until that fails. */
public final class EtcdStore implements Store {
  private static final String ROOT = "coffer-witness/";

  /** Longer than an election, and short enough to try another member while the caller waits. */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private record Pair(String key, @Nullable String value) {}

  /** The gateway leaves out what is empty, zero or false. */
  private record Answer(
      @Nullable Object header, @Nullable List<Pair> kvs, long count, boolean succeeded) {}

  private final List<Http> members;
  private final AtomicInteger current = new AtomicInteger();

  public EtcdStore(List<String> urls) {
    members = urls.stream().map(url -> new Http(url, PATIENCE)).toList();
  }

  @Override
  public @Nullable String get(String key) throws IOException {
    return pairs(call("range", Map.of("key", key(key)))).get(key);
  }

  @Override
  public Map<String, String> list(String prefix) throws IOException {
    return pairs(range(prefix, false));
  }

  @Override
  public long count(String prefix) throws IOException {
    return range(prefix, true).count;
  }

  @Override
  public boolean swap(String key, @Nullable String expected, String next) throws IOException {
    Map<String, String> compare =
        expected == null
            ? Map.of("key", key(key), "target", "CREATE", "create_revision", "0")
            : Map.of("key", key(key), "target", "VALUE", "value", encode(expected));
    var put = Map.of("request_put", Map.of("key", key(key), "value", encode(next)));
    return call("txn", Map.of("compare", List.of(compare), "success", List.of(put))).succeeded;
  }

  @Override
  public void close() {}

  private Answer range(String prefix, boolean countOnly) throws IOException {
    String end = key(Store.after(prefix));
    return call("range", Map.of("key", key(prefix), "range_end", end, "count_only", countOnly));
  }

  private Answer call(String method, Map<String, ?> request) throws IOException {
    byte[] body = Wire.JSON.toJson(request).getBytes(UTF_8);
    int first = current.get();
    String problem = "";
    for (int i = 0; i < members.size(); i++) {
      int at = (first + i) % members.size();
      try {
        Http.Reply reply = members.get(at).post("/v3/kv/" + method, body, 2 * Wire.MAX_ANSWER);
        String text = new String(reply.body(), UTF_8);
        if (reply.status() == 200
            && Wire.parse(text, Answer.class) instanceof Answer answer
            && answer.header != null) {
          return answer;
        }
        problem = "HTTP " + reply.status() + " " + text.lines().findFirst().orElse("");
      } catch (IOException e) {
        problem = Http.describe(e);
      } catch (IllegalArgumentException _) {
        problem = "what answers is not etcd";
      }
      current.compareAndSet(at, (at + 1) % members.size());
    }
    throw new IOException("no member of etcd takes requests (" + problem + ")");
  }

  private static Map<String, String> pairs(Answer answer) {
    Map<String, String> found = new LinkedHashMap<>();
    for (Pair pair : answer.kvs == null ? List.<Pair>of() : answer.kvs) {
      found.put(
          decode(pair.key).substring(ROOT.length()), pair.value == null ? "" : decode(pair.value));
    }
    return found;
  }

  private static String key(String key) {
    return encode(ROOT + key);
  }

  private static String encode(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private static String decode(String base64) {
    return new String(Base64.getDecoder().decode(base64), UTF_8);
  }
}
