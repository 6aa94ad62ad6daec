package coffer.build;

import static java.util.Objects.requireNonNull;

import coffer.internal.JsonFormats;
import coffer.vault.VaultException;
import com.google.gson.FormattingStyle;
import com.google.gson.Gson;
import com.google.gson.annotations.SerializedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a device says of a build, and that as an in-toto statement of SLSA provenance.
 *
 * @param tools the hash of each, by its path
 * @param started like {@code finished}, as in RFC 3339
 */
record Provenance(
    Recipe recipe,
    SortedMap<String, String> tools,
    SortedMap<String, Output> outputs,
    String device,
    String started,
    String finished) {
  static final Gson JSON =
      JsonFormats.READABLE.newBuilder().setFormattingStyle(FormattingStyle.COMPACT).create();

  private static final String STATEMENT = "https://in-toto.io/Statement/v1";
  private static final String SLSA = "https://slsa.dev/provenance/v1";
  private static final String BUILD = "coffer:build/v1";
  private static final String DEVICE = "coffer:device/";
  private static final String SHA256 = "sha256";
  private static final String ROOT = "cofferRoot";

  // The names in these records are the format.

  private record Statement(
      @SerializedName("_type") String type,
      List<Resource> subject,
      String predicateType,
      Predicate predicate) {}

  private record Predicate(Definition buildDefinition, Details runDetails) {}

  private record Definition(
      String buildType,
      External externalParameters,
      Internal internalParameters,
      List<Resource> resolvedDependencies) {}

  private record External(
      String vault, String snapshot, String in, List<String> command, @Nullable String policy) {}

  private record Internal(Map<String, String> environment) {}

  private record Details(Platform builder, Times metadata) {}

  private record Platform(String id) {}

  private record Times(String startedOn, String finishedOn) {}

  private record Notes(String kind, @Nullable String target) {}

  private record Resource(String name, Map<String, String> digest, Notes annotations) {
    static Resource of(String kind, String name, String algorithm, String hash) {
      return new Resource(name, Map.of(algorithm, hash), new Notes(kind, null));
    }

    String hash(String algorithm) {
      return requireNonNull(digest.get(algorithm));
    }
  }

  String toStatement() {
    List<Resource> subjects = new ArrayList<>();
    outputs.forEach(
        (name, output) -> {
          String kind =
              output.link() != null ? "link" : output.executable() ? "executable" : "file";
          subjects.add(
              new Resource(name, Map.of(SHA256, output.sha256()), new Notes(kind, output.link())));
        });
    List<Resource> used = new ArrayList<>();
    used.add(Resource.of("snapshot", recipe.snapshot(), ROOT, recipe.rootHash()));
    String policy = recipe.policy().isEmpty() ? null : recipe.policy();
    if (policy != null) {
      used.add(Resource.of("policy", policy, SHA256, recipe.policyHash()));
    }
    tools.forEach((path, hash) -> used.add(Resource.of("tool", path, SHA256, hash)));
    var given =
        new External(recipe.vault(), recipe.snapshot(), recipe.in(), recipe.command(), policy);
    var definition = new Definition(BUILD, given, new Internal(recipe.environment()), used);
    var details = new Details(new Platform(DEVICE + device), new Times(started, finished));
    return JSON.toJson(
        new Statement(STATEMENT, subjects, SLSA, new Predicate(definition, details)));
  }

  /** Takes only what a member has signed, so what it cannot read is no damage. */
  static Provenance parse(String json, String path) throws VaultException {
    try {
      Statement statement = JSON.fromJson(json, Statement.class);
      if (statement.type.equals(STATEMENT)
          && statement.predicateType.equals(SLSA)
          && statement.predicate.buildDefinition.buildType.equals(BUILD)) {
        return from(statement);
      }
    } catch (RuntimeException _) {
      // It has another shape, or lacks a field.
    }
    throw new VaultException(
        path + " is a kind of record that this Coffer cannot read. Upgrade Coffer.");
  }

  private static Provenance from(Statement statement) {
    SortedMap<String, Output> outputs = new TreeMap<>();
    for (Resource one : statement.subject) {
      outputs.put(
          one.name,
          new Output(
              one.hash(SHA256), one.annotations.kind.equals("executable"), one.annotations.target));
    }
    Definition definition = statement.predicate.buildDefinition;
    SortedMap<String, String> tools = new TreeMap<>();
    String root = null;
    String policyHash = "";
    for (Resource one : definition.resolvedDependencies) {
      switch (one.annotations.kind) {
        case "snapshot" -> root = one.hash(ROOT);
        case "policy" -> policyHash = one.hash(SHA256);
        case "tool" -> tools.put(one.name, one.hash(SHA256));
        default -> {} // A later version may tell of more.
      }
    }
    External given = definition.externalParameters;
    requireNonNull(given.command.getFirst());
    Recipe recipe =
        new Recipe(
            requireNonNull(given.vault),
            requireNonNull(given.snapshot),
            requireNonNull(root),
            requireNonNull(given.in),
            List.copyOf(given.command),
            new TreeMap<>(Map.copyOf(definition.internalParameters.environment)),
            Objects.requireNonNullElse(given.policy, ""),
            policyHash);
    Details details = statement.predicate.runDetails;
    return new Provenance(
        recipe,
        tools,
        outputs,
        details.builder.id.substring(DEVICE.length()),
        requireNonNull(details.metadata.startedOn),
        requireNonNull(details.metadata.finishedOn));
  }
}
