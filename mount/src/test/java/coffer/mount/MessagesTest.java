package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.vault.VaultException;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreeScanner;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.MessageFormat;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the code of this module, and of those below it, against their bundles. */
class MessagesTest {
  private static final Path ROOT = Path.of(System.getProperty("coffer.root"));
  private static final Pattern WORDS = Pattern.compile("(^| )[A-Za-z][a-z]* [a-z]+ [a-z]{2}");
  // The app shows nothing that these say.
  private static final Pattern NOT_FOR_THE_APP =
      Pattern.compile(
          "/coffer/(build|files|secrets|witness/(server|store))/|/(Bundle|Database|Invariant|Trail"
              + "|heads/Comparison|Git\\w+|KeyFile|SavedText|PastProcess|Sessions|Frames)\\.java");
  // Nobody reads the messages of these, or only a programmer.
  private static final Pattern UNREAD =
      Pattern.compile(
          "(IllegalArgument|IllegalState|UnsupportedOperation|InvalidPath|AuthenticationFailed"
              + "|GeneralSecurity)Exception|AssertionError|checkArgument|Objects.requireNonNull|Pattern.compile");
  // SQL, patterns for what other programs say, and what is stored or hashed, by how they start.
  private static final Pattern NO_MESSAGE =
      Pattern.compile(
          "(?s).*(\\||coffer/1|CREATE|SELECT).*|(A claim is|A header of|No key for|directory not"
              + "|history tail|This folder is an encrypted|a segment's signature).*");

  // A comment, a string, a name with its opening bracket, or what else shapes a list of arguments.
  private static final Pattern CPP_TOKEN = Pattern.compile("//.*|\"[^\"\n]*\"|\\w*\\(|[),]");

  private static final Set<String> called = new TreeSet<>();
  private static final Set<String> defined = new TreeSet<>();
  private static final List<String> patterns = new ArrayList<>();
  private static final List<String> literals = new ArrayList<>();

  @BeforeAll
  static void read() throws IOException {
    List<Path> sources = new ArrayList<>();
    for (String module : List.of("cryptolib-sgx", "witness", "cryptofs", "mount")) {
      try (Stream<Path> files = Files.walk(ROOT.resolve(module).resolve("src/main"))) {
        for (Path file : files.toList()) {
          if (file.toString().endsWith(".java")) {
            sources.add(file);
          } else if (file.endsWith("messages.properties")) {
            readBundle(file);
          }
        }
      }
    }
    try (Stream<Path> files = Files.walk(ROOT.resolve("sgxlib-native/src"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        readCpp(file);
      }
    }
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
      var task =
          (JavacTask)
              compiler.getTask(
                  null,
                  files,
                  null,
                  List.of("-proc:none"),
                  null,
                  files.getJavaFileObjectsFromPaths(sources));
      task.parse().forEach(unit -> new Calls(unit).scan(unit, false));
    }
  }

  @Test
  void theCodeAndTheBundlesNameTheSameKeysAndArguments() {
    assertThat(called).isNotEmpty().containsExactlyInAnyOrderElementsOf(defined);
  }

  @Test
  void noApostropheStandsAloneForMessageFormatToSwallow() {
    assertThat(patterns).noneMatch(pattern -> pattern.replace("''", "").contains("'"));
  }

  @Test
  void noSentenceIsLeftInTheCode() {
    assertThat(literals).as("what belongs in a messages.properties").isEmpty();
  }

  @Test
  void aTranslationReachesAMessageAndWhatItLacksStaysEnglish() {
    PosixException full = new PosixException(Errno.ENOSPC); // It is worded only when it is read.
    Locale before = Locale.getDefault(Locale.Category.DISPLAY);
    Locale.setDefault(Locale.Category.DISPLAY, Locale.of("eo"));
    try {
      assertThat(VaultException.failed("X", new IOException(full.getMessage(), full)))
          .hasMessage("Liberigu spacon. (X: La disko estas plena)");
      assertThat(new PosixException(12_345)).hasMessage("System error 12345");
    } finally {
      Locale.setDefault(Locale.Category.DISPLAY, before);
    }
  }

  private static void readBundle(Path file) throws IOException {
    Properties bundle = new Properties();
    try (Reader in = Files.newBufferedReader(file)) {
      bundle.load(in);
    }
    for (String key : bundle.stringPropertyNames()) {
      String pattern = bundle.getProperty(key);
      patterns.add(pattern);
      int arguments = new MessageFormat(pattern).getFormatsByArgumentIndex().length;
      defined.add(signature(file.getParent().getFileName().toString(), key, arguments));
    }
  }

  private static void readCpp(Path file) throws IOException {
    List<String> tokens =
        CPP_TOKEN.matcher(Files.readString(file)).results().map(MatchResult::group).toList();
    for (int at = 0; at < tokens.size(); at++) {
      String token = tokens.get(at);
      if (token.startsWith("\"") && WORDS.matcher(token.substring(1)).find()) {
        literals.add(file.getFileName() + ": " + token);
      } else if (token.equals("say(") && tokens.get(at + 1).startsWith("\"")) {
        String key = tokens.get(at + 1).replace("\"", "");
        called.add(signature("sgx", key, commas(tokens.listIterator(at + 1))));
      }
    }
  }

  /** Those of one call, up to its closing bracket. */
  private static int commas(Iterator<String> tokens) {
    int count = 0;
    for (String token = tokens.next(); !token.equals(")"); token = tokens.next()) {
      if (token.equals(",")) {
        count++;
      } else if (token.endsWith("(")) {
        var _ = commas(tokens);
      }
    }
    return count;
  }

  private static String signature(String bundle, Object key, int arguments) {
    return bundle + ": " + key + " with " + arguments;
  }

  /** Its parameter is whether the tree is within what nobody reads. */
  private static final class Calls extends TreeScanner<Void, Boolean> {
    private final CompilationUnitTree unit;

    Calls(CompilationUnitTree unit) {
      this.unit = unit;
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Boolean unread) {
      String method = call.getMethodSelect().toString();
      // That class looks up the keys of the C++.
      if (method.equals("Messages.get")
          && !unit.getSourceFile().getName().endsWith("/ProtectionException.java")) {
        note(call.getArguments().getFirst(), call.getArguments().size() - 1);
      }
      return super.visitMethodInvocation(call, unread || UNREAD.matcher(method).matches());
    }

    @Override
    public Void visitNewClass(NewClassTree call, Boolean unread) {
      return super.visitNewClass(
          call, unread || UNREAD.matcher(call.getIdentifier().toString()).matches());
    }

    @Override
    public Void visitLiteral(LiteralTree literal, Boolean unread) {
      String file = unit.getSourceFile().getName();
      if (!unread
          && literal.getValue() instanceof String text
          && WORDS.matcher(text).find()
          && !NO_MESSAGE.matcher(text).matches()
          && !NOT_FOR_THE_APP.matcher(file).find()) {
        literals.add(Path.of(file).getFileName() + ": " + text);
      }
      return null;
    }

    private void note(Tree key, int arguments) {
      if (key instanceof ConditionalExpressionTree choice) {
        note(choice.getTrueExpression(), arguments);
        note(choice.getFalseExpression(), arguments);
      } else {
        String bundle = unit.getPackageName().toString().split("\\.", 0)[1];
        called.add(
            signature(bundle, key instanceof LiteralTree name ? name.getValue() : key, arguments));
      }
    }
  }
}
