package coffer.tests;

import static japicmp.model.JApiCompatibilityChangeType.CLASS_NOW_ABSTRACT;
import static japicmp.model.JApiCompatibilityChangeType.METHOD_NOW_ABSTRACT;
import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import javassist.CtClass;
import javassist.Modifier;
import javassist.NotFoundException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** Nothing that a program or a script could use in the earlier release has gone. */
@Tag("quick")
class ReleaseInterfaceTest {
  private static final String NEEDS = " needs ";
  // As docs/compatibility.md lists them.
  private static final String NOT_PROMISED =
      "coffer\\.((attest|build|core|files|heads|index|secrets|sync|witness|(\\w+\\.)*internal)\\..*"
          + "|mount\\.(Conflict|Contents|RecentChanges|Sessions|Syncs)|fs\\.(Provider|History\\$Service))";

  @Test
  void everyPublicClassAndMemberIsStillThere() throws IOException {
    List<Path> jars = Release.jars(Device.PRODUCT, true);

    assertThat(broken(jars)).isEmpty();
    assertThat(broken(jars.stream().filter(jar -> !jar.endsWith("coffer-cli.jar")).toList()))
        .as("without the command's jar")
        .contains("coffer.cli.Coffer");
  }

  @Test
  void everySubcommandAndOptionIsStillTaken() throws Exception {
    Set<String> then = grammar(Release.product());
    Set<String> now = grammar(Device.PRODUCT);

    assertThat(then).contains("coffer restore --at takes 1", "coffer device revoke #1 takes 1");
    assertThat(then).filteredOn(line -> !line.contains(NEEDS) && !now.contains(line)).isEmpty();
    assertThat(now)
        .as("what a command of the release has come to need")
        .filteredOn(line -> line.contains(NEEDS) && then.contains(line.split(NEEDS, 2)[0]))
        .isSubsetOf(then);
  }

  /** What japicmp finds that would keep a program built on the release from linking. */
  private static String broken(List<Path> jars) throws IOException {
    JarArchiveComparatorOptions comparing = new JarArchiveComparatorOptions();
    comparing.setAccessModifier(AccessModifier.PROTECTED);
    comparing.setNoAnnotations(true);
    comparing.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
    comparing.setOldClassPath(classPath(Release.product()));
    comparing.setNewClassPath(classPath(Device.PRODUCT));
    List<JApiClass> classes =
        new ArrayList<>(
            new JarArchiveComparator(comparing)
                .compare(archives(Release.jars(Release.product(), true)), archives(jars)));
    classes.removeIf(
        type -> type.getOldClass().isEmpty() || !couldBeNamed(type.getOldClass().get()));
    classes.removeIf(type -> type.getFullyQualifiedName().matches(NOT_PROMISED));
    for (JApiClass type : classes) {
      if (type.getFullyQualifiedName().startsWith("coffer.fs.")) {
        type.getMethods()
            .removeIf(
                method ->
                    method
                        .getOldMethod()
                        .filter(old -> Modifier.isProtected(old.getModifiers()))
                        .isPresent());
      }
      if (couldOnlyBeHandedOut(type.getOldClass().orElseThrow())) {
        type.getCompatibilityChanges().removeIf(change -> change.getType() == CLASS_NOW_ABSTRACT);
        type.getConstructors().clear(); // None of the old ones could be called.
        type.getMethods()
            .forEach(
                method ->
                    method
                        .getCompatibilityChanges()
                        .removeIf(change -> change.getType() == METHOD_NOW_ABSTRACT));
      }
    }
    classes.removeIf(JApiClass::isBinaryCompatible);
    Options showing = Options.newDefault();
    showing.setOutputOnlyBinaryIncompatibleModifications(true);
    return classes.isEmpty() ? "" : new StdoutOutputGenerator(showing, classes).generate();
  }

  /** What is nested in an interface counts as public, even if that interface is not. */
  private static boolean couldBeNamed(CtClass type) {
    try {
      CtClass outer = type.getDeclaringClass();
      return outer == null || (isOpen(outer.getModifiers()) && couldBeNamed(outer));
    } catch (NotFoundException e) {
      throw new AssertionError(e);
    }
  }

  /** No program has made or extended such a class, so none notices that it is abstract now. */
  private static boolean couldOnlyBeHandedOut(CtClass type) {
    return Modifier.isFinal(type.getModifiers())
        && Arrays.stream(type.getDeclaredConstructors())
            .noneMatch(constructor -> isOpen(constructor.getModifiers()));
  }

  private static boolean isOpen(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static List<String> classPath(Path product) throws IOException {
    List<String> all = new ArrayList<>();
    for (boolean own : List.of(true, false)) {
      Release.jars(product, own).forEach(jar -> all.add(jar.toString()));
    }
    return all;
  }

  private static List<JApiCmpArchive> archives(List<Path> jars) {
    return jars.stream().map(jar -> new JApiCmpArchive(jar.toFile(), "0")).toList();
  }

  /** A line for each thing that a product's command accepts. */
  private static Set<String> grammar(Path product) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String jar : classPath(product)) {
      urls.add(Path.of(jar).toUri().toURL());
    }
    // Only picocli is shared, so that its model can be read from here.
    ClassLoader shared =
        new ClassLoader(ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("picocli.")) {
              throw new ClassNotFoundException(name);
            }
            return CommandLine.class.getClassLoader().loadClass(name);
          }
        };
    try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), shared)) {
      Method make = loader.loadClass("coffer.cli.Coffer").getDeclaredMethod("commandLine");
      make.setAccessible(true);
      Set<String> lines = new TreeSet<>();
      describe("coffer", ((CommandLine) make.invoke(null)).getCommandSpec(), lines);
      return lines;
    }
  }

  private static void describe(String name, CommandSpec command, Set<String> into) {
    into.add(name);
    for (OptionSpec option : command.options()) {
      for (String spelling : option.names()) {
        describe(name + " " + spelling, option, into);
      }
    }
    for (PositionalParamSpec parameter : command.positionalParameters()) {
      describe(name + " #" + parameter.index().min(), parameter, into);
    }
    command.args().stream()
        .filter(ArgSpec::required)
        .forEach(
            argument ->
                into.add(
                    name
                        + NEEDS
                        + (argument instanceof PositionalParamSpec at
                            ? "#" + at.index().min()
                            : ((OptionSpec) argument).longestName())));
    command
        .subcommands()
        .forEach((below, line) -> describe(name + " " + below, line.getCommandSpec(), into));
  }

  private static void describe(String name, ArgSpec argument, Set<String> into) {
    into.add(name + " takes " + Math.min(1, argument.arity().max()));
    for (Object value :
        Objects.requireNonNullElse(argument.type().getEnumConstants(), new Object[0])) {
      into.add(name + " " + value.toString().toLowerCase(Locale.ROOT));
    }
  }
}
