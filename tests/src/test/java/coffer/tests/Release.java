package coffer.tests;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The earlier release that today's product is held against, as scripts/test has built it. */
final class Release {
  private Release() {}

  /** Laid out like {@link Device#PRODUCT}. Skips the test if there is none. */
  static Path product() {
    String product = System.getenv("COFFER_RELEASE");
    assumeTrue(
        product != null,
        "needs the release that scripts/test builds, in a checkout whose history has its commit");
    return Path.of(product);
  }

  /** Coffer's own jars in a product, or else its libraries. */
  static List<Path> jars(Path product, boolean own) throws IOException {
    try (Stream<Path> files = Files.walk(product.resolve("lib"))) {
      return files
          .filter(file -> file.toString().endsWith(".jar"))
          .filter(jar -> jar.getFileName().toString().startsWith("coffer-") == own)
          .sorted()
          .toList();
    }
  }
}
