package coffer.build;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.files.Entry;
import coffer.files.LocalSession;
import coffer.files.Reports;
import coffer.files.Session;
import coffer.files.Streams;
import coffer.fs.CryptoFileSystem;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Moment;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Builds in the real bubblewrap, all from one vault. */
class BuilderTest implements BuildHost {
  private static CryptoFileSystem fs;
  private static SharedHistory history;
  private static Session session;

  private final List<String> told = new ArrayList<>();
  private final List<Path> hidden = new ArrayList<>();
  private final Verifier verifier = new Verifier(this);

  @BeforeAll
  static void create(@TempDir Path folder) throws Exception {
    try (Password password = new Password("secret")) {
      fs =
          SealedVault.create(
                  folder.resolve("vault"),
                  DeviceHome.under(folder.resolve("home")),
                  "laptop",
                  Protection.SOFTWARE,
                  password,
                  _ -> {})
              .unlock(password, false, _ -> {});
    }
    history = SharedHistory.of(fs).orElseThrow();
    session = begin();
    put("src/folder/file", "one");
    session.makeLink("src/link", "folder/");
    history.createSnapshot("v1");
  }

  @AfterAll
  static void lock() throws Exception {
    session.close();
    fs.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          echo half >/out/half; exit 7           | status 7
          echo half >/out/half; kill -SEGV $$    | signal 11
          mkdir /out/empty                       | no file in /out
          mkfifo /out/pipe                       | /out/pipe
          touch /out/provenance.intoto.jsonl     | its record's name
          touch /out/$(printf 'caf\\351')         | UTF-8
          """)
  void aFailedBuildStoresNothing(String script, String message) throws Exception {
    List<String> before = names("/");

    fails(() -> build("v1", "failed", script), Reason.FAILED, message);

    assertThat(names("/")).isEqualTo(before);
  }

  @Test
  void mistakesAreNamed() {
    Builder builder = new Builder(this);

    fails(
        () -> builder.build("v1", "src", "new", null, List.of("nothing")),
        Reason.FAILED,
        "Cannot start nothing");
    fails(
        () -> builder.build("v1", "typo", "new", null, List.of("true")),
        Reason.FAILED,
        "no folder typo");
    fails(() -> build("v0", "new", "true"), Reason.FAILED, "no snapshot called v0");
    fails(() -> build("v1", "src", "true"), Reason.FAILED, "replaces nothing");
  }

  @Test
  void theInputIsTheSameEachTime() throws Exception {
    build(
        "v1",
        "same",
        """
        [ "$(stat -c %Y . link folder folder/file | sort -u)" = $SOURCE_DATE_EPOCH ] &&
        [ $(readlink link) = folder/ ] && tar -cf /out/source.tar .
        """);

    verifier.rebuild(verifier.verify("same"));

    assertThat(told).isEmpty();
  }

  @Test
  void aPrivateFolderAmongTheSystemsIsHidden() throws Exception {
    hidden.add(Path.of("/usr/share"));

    build("v1", "hidden", "ls -A /usr/share >/out/seen");

    assertThat(session.find(Moment.NOW, "hidden/seen", true)).returns(0L, Entry::size);
  }

  @Test
  void aProcessThatIsLeftBehindEndsWithTheCommand() throws Exception {
    build("v1", "daemon", "touch /out/log; while echo more >>/out/log; do :; done &");

    assertThat(verifier.verify("daemon").outputs()).isEqualTo(1);
  }

  @Test
  void aMovedBuildVerifiesUntilAModeALinkOrANameChanges() throws Exception {
    build("v1", "first", "cd /out; echo a | tee plain >gone; ln -s /etc/passwd link");
    fs.namespace().rename(fs.root(), "first", fs.root(), "moved", false);
    assertThat(verifier.verify("moved").outputs()).isEqualTo(3);

    var folder = fs.namespace().lookup(fs.root(), "moved").node();
    fs.namespace().lookup(folder, "plain").node().setMode(0755);
    fs.namespace().rename(folder, "gone", folder, "other", false);
    session.makeLink("moved/link", "plain");

    fails(() -> verifier.verify("moved"), Reason.DAMAGED, "not what the build made");
    assertThat(told)
        .containsExactly("changed  link", "changed  plain", "missing  gone", "added    other");
  }

  @Test
  void aBuildThatCannotBeRepeatedFailsOnlyItsRebuild() throws Exception {
    build("v1", "random", "head -c 16 /dev/urandom >/out/bytes");
    Verifier.Verified verified = verifier.verify("random");

    fails(() -> verifier.rebuild(verified), Reason.DAMAGED, "gave other outputs");
    assertThat(told).containsExactly("changed  bytes");
  }

  @Test
  void aBuildNeedsItsSnapshotAndNotJustOneOfThatName() throws Exception {
    put("src/more", "two");
    history.createSnapshot("v2");
    build("v2", "second", "cp more /out");

    history.deleteSnapshot("v2");
    fails(() -> verifier.verify("second"), Reason.FAILED, "has been deleted");
    history.createSnapshot("v2");
    fails(() -> verifier.verify("second"), Reason.DAMAGED, "not the one that was built");
  }

  @Override
  public Session open(Session.Access access) {
    return begin();
  }

  @Override
  public Grant grant(Session open, String policy, List<String> command, String snapshot) {
    throw new AssertionError("No build here has a policy");
  }

  @Override
  public List<Path> privateFolders() {
    return hidden;
  }

  @Override
  public void tell(String message) {
    told.add(message);
  }

  private void build(String snapshot, String out, String script) throws VaultException {
    assertThat(new Builder(this).build(snapshot, "src", out, null, List.of("sh", "-c", script)))
        .isEqualTo("/" + out + "/" + Builder.RECORD);
  }

  private static Session begin() {
    return new LocalSession(fs, true, new Reports(_ -> {}), () -> {}, () -> {});
  }

  private static void put(String path, String text) throws VaultException {
    assertThat(session.write(path, 0644, true, Streams.of(text.getBytes(UTF_8)))).isTrue();
  }

  private static List<String> names(String folder) throws VaultException {
    return session.list(Moment.NOW, folder).entries().stream().map(Entry::name).toList();
  }

  private static void fails(ThrowingCallable call, Reason reason, String message) {
    assertThatThrownBy(call)
        .hasMessageContaining(message)
        .isInstanceOfSatisfying(
            VaultException.class, e -> assertThat(e.reason()).isEqualTo(reason));
  }
}
