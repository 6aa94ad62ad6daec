package coffer.secrets;

import static coffer.fuzz.Target.QUICK;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import java.util.List;
import java.util.Map;

/** The files that people write for {@code coffer run}. */
public final class SecretsTargets {
  private static final String DOTENV =
      """
      # A comment.
      export A=one # Another.
      B='two
      lines'
      C="a\\n\\"b\\" {{coffer.A}}"
      """;

  private static final String POLICY =
      """
      command = ["job", "{{coffer.CONFIG}}"]
      sha256 = ["%s"]
      members = ["laptop"]
      env-files = ".env"
      generate.KEY = {}
      [files]
      KEY = "key"
      [templates]
      CONFIG = "config"
      """
          .formatted("0".repeat(64));

  private SecretsTargets() {}

  public static List<Target> all() {
    return List.of(
        new Target("dotenv", QUICK, List.of(DOTENV.getBytes(UTF_8)), SecretsTargets::dotenv),
        new Target("run-policy", QUICK, List.of(POLICY.getBytes(UTF_8)), SecretsTargets::policy));
  }

  private static boolean dotenv(byte[] input) throws Exception {
    TextFile file = TextFile.of("file", input).toParse();
    Map<String, String> values = Dotenv.parse(file, _ -> {});
    assert values.keySet().stream().allMatch(name -> !name.isEmpty() && !name.contains("="));
    Template.fill(file.text(), values, " is unknown", file::fault);
    return !values.isEmpty();
  }

  private static boolean policy(byte[] input) throws Exception {
    Terms terms = TermsParser.parse(TextFile.of("policy", input).toParse());
    assert !terms.executables().isEmpty();
    return true;
  }
}
