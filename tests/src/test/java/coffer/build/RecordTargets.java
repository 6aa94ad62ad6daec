package coffer.build;

import static coffer.fuzz.Target.QUICK;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The statement in a build's record, which any member can sign. */
public final class RecordTargets {
  private static final String HASH = "0".repeat(64);

  private RecordTargets() {}

  public static List<Target> all() {
    Recipe recipe =
        new Recipe(
            HASH, "v1", HASH, "src", List.of("make"), new TreeMap<>(Map.of("A", "b")), "job", HASH);
    Provenance seed =
        new Provenance(
            recipe,
            new TreeMap<>(Map.of("/usr/bin/make", HASH)),
            new TreeMap<>(Map.of("hello", new Output(HASH, true, null))),
            HASH,
            "2026-01-01T00:00:00Z",
            "2026-01-01T00:00:01Z");
    return List.of(
        new Target(
            "build-record",
            QUICK,
            List.of(seed.toStatement().getBytes(UTF_8)),
            RecordTargets::statement));
  }

  private static boolean statement(byte[] input) throws Exception {
    Provenance read = Provenance.parse(new String(input, UTF_8), "record");
    assert !read.recipe().environment().containsValue(null);
    return Provenance.parse(read.toStatement(), "record").outputs().equals(read.outputs());
  }
}
