package coffer.tests;

import static com.tngtech.archunit.core.domain.JavaModifier.NATIVE;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.methods;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the built product's jars against docs/architecture.md and THIRD-PARTY.md. */
@Tag("quick")
class BoundariesTest {
  private static JavaClasses product;
  private static List<Path> libraries;

  @BeforeAll
  static void read() throws IOException {
    List<Path> jars;
    try (Stream<Path> files = Files.walk(Device.PRODUCT.resolve("lib"))) {
      jars = files.filter(file -> file.toString().endsWith(".jar")).toList();
    }
    libraries = jars.stream().filter(jar -> !isOurs(jar)).toList();
    ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
    product =
        new ClassFileImporter()
            .importLocations(
                jars.stream()
                    .filter(BoundariesTest::isOurs)
                    .map(jar -> Location.of(jar.toUri()))
                    .toList());
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          coffer.app..          | coffer.app..
          coffer.cli            | coffer.cli coffer.app
          coffer.mount          | coffer.mount coffer.cli coffer.app..
          coffer.mount.fuse     | coffer.mount..
          coffer.sync..         | coffer.sync.. coffer.mount coffer.cli coffer.app..
          coffer.convert        | coffer.convert coffer.mount coffer.cli coffer.app..
          coffer.build          | coffer.build coffer.cli
          coffer.files          | coffer.files coffer.build coffer.secrets coffer.mount coffer.cli
          coffer.secrets        | coffer.secrets coffer.cli
          org.tomlj             | coffer.secrets
          coffer.attest         | coffer.attest coffer.vault coffer.cli coffer.app..
          coffer.audit          | coffer.audit coffer.mount coffer.cli coffer.app..
          coffer.core..         | coffer.core.. coffer.heads coffer.vault coffer.convert coffer.sync..
          coffer.journal        | coffer.journal coffer.fs coffer.core.. coffer.heads coffer.vault coffer.audit coffer.files coffer.sync.round
          javafx..              | coffer.app..
          org.freedesktop..     | coffer.app.desktop
          picocli               | coffer.cli
          java.sql              | coffer.audit coffer.index coffer.witness.store
          org.eclipse.jetty..   | coffer.witness.server
          coffer.heads          | coffer.heads coffer.vault coffer.audit
          coffer.witness.server | coffer.witness.server coffer.cli
          coffer.witness.store  | coffer.witness.store coffer.witness.server coffer.cli
          coffer.index          | coffer.index coffer.journal coffer.core.. coffer.audit coffer.sync..
          org.cryptomator..     | coffer.sgx coffer.journal coffer.fs coffer.core.. coffer.vault coffer.mount
          """)
  void aPackageHasOnlyTheseUsers(String used, String users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(users.split(" ", 0))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(used)
        .check(product);
  }

  @Test
  void theLowestPackagesKnowNoOther() {
    for (String lowest : List.of("coffer.posix", "coffer.sgx")) {
      assertThat(product.stream().filter(type -> type.getPackageName().startsWith(lowest)))
          .flatMap(type -> type.getDirectDependenciesFromSelf())
          .map(dependency -> dependency.getTargetClass().getPackageName())
          .filteredOn(name -> name.startsWith("coffer."))
          .contains(lowest)
          .isSubsetOf(lowest, lowest + ".internal");
    }
  }

  @Test
  void theWitnessNeedsNoOtherModule() {
    assertThat(product.stream().filter(type -> type.getPackageName().startsWith("coffer.witness")))
        .flatMap(type -> type.getDirectDependenciesFromSelf())
        .map(dependency -> dependency.getTargetClass().getPackageName())
        .filteredOn(name -> name.startsWith("coffer."))
        .isNotEmpty()
        .allMatch(name -> name.startsWith("coffer.witness"));
  }

  @Test
  void theEnclaveDeclaresNoCallOutAndEachCallInIsSearchedForKeys() throws IOException {
    Path enclave = Device.CHECKOUT.resolve("enclave");
    String edl = Files.readString(enclave.resolve("sgx/coffer.edl"));
    List<String> calls =
        Pattern.compile("ecall_\\w+(?=\\()")
            .matcher(Files.readString(enclave.resolve("include/coffer/ecalls.h")))
            .results()
            .map(MatchResult::group)
            .toList();

    assertThat(edl).contains(calls).doesNotContainPattern("\\b(untrusted|import)\\b");
    assertThat(Files.readString(enclave.resolve("test/interface_test.cpp"))).contains(calls);
  }

  @Test
  void eachLayerOfTheFileSystemUsesOnlyThoseBelowIt() {
    List<String> upwards =
        List.of(
            "coffer.fs",
            "coffer.core.content",
            "coffer.core.store",
            "coffer.core.view",
            "coffer.core.nodes",
            "coffer.core.crash",
            "coffer.core.integrity",
            "coffer.core.records",
            "coffer.core.shared",
            "coffer.core.current",
            "coffer.core.history",
            "coffer.core.past",
            "coffer.core.check",
            "coffer.core.local",
            "coffer.core.watch",
            "coffer.core");

    assertThat(
            product.stream()
                .map(type -> type.getPackageName())
                .filter(name -> name.matches("coffer\\.(fs|core).*")))
        .hasSameElementsAs(upwards);
    for (int layer = 0; layer + 1 < upwards.size(); layer++) {
      noClasses()
          .that()
          .resideInAPackage(upwards.get(layer))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(upwards.subList(layer + 1, upwards.size()).toArray(String[]::new))
          .check(product);
    }
  }

  @Test
  void theFileSystemsInterfaceHoldsOnlyPublicTypes() {
    classes()
        .that()
        .resideInAPackage("coffer.fs")
        .and()
        .areTopLevelClasses()
        .and()
        .doNotHaveSimpleName("package-info")
        .should()
        .bePublic()
        .check(product);
  }

  /** It also keeps the file system from asking for the mode, which is in {@code coffer.vault}. */
  @Test
  void packagesFormNoCycle() {
    slices().matching("coffer.(**)").should().beFreeOfCycles().check(product);
  }

  @Test
  void nativeMethodsAreOutOfOtherPackagesReach() {
    methods()
        .that()
        .haveModifier(NATIVE)
        .should()
        .beDeclaredInClassesThat()
        .arePackagePrivate()
        .check(product);
  }

  @Test
  void cryptomatorsFileSystemIsNotShipped() throws IOException {
    for (Path library : libraries) {
      try (JarFile jar = new JarFile(library.toFile())) {
        assertThat(jar.stream().map(entry -> entry.getName()))
            .filteredOn(name -> name.matches("org/cryptomator/(cryptofs|frontend)/.*"))
            .as("%s", library)
            .isEmpty();
      }
    }
  }

  @Test
  void everyLibraryThatShipsIsInTheNotices() throws IOException {
    assertThat(Files.readString(Device.CHECKOUT.resolve("THIRD-PARTY.md")))
        .contains(
            libraries.stream()
                .map(jar -> "`" + jar.getFileName().toString().replace("-aarch64", ""))
                .toList());
  }

  private static boolean isOurs(Path jar) {
    return jar.getFileName().toString().startsWith("coffer-");
  }
}
