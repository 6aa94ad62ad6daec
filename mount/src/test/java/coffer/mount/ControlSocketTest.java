package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.sgx.NameBytes;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Both ends of a real control socket. */
class ControlSocketTest {
  private DeviceHome home;
  private Path vault;
  private ControlServer server;

  @BeforeEach
  void open(@TempDir Path folder) throws Exception {
    home = DeviceHome.under(folder.resolve("longer than a socket's path may be ".repeat(4)));
    vault = folder.resolve("vault");
    server = ControlServer.open(home, vault);
  }

  @AfterEach
  void close() throws IOException {
    server.close();
  }

  @Test
  void anyNameCrossesItWholeAfterItsUpdates() throws Exception {
    String name = NameBytes.decode(new byte[] {'a', '\n', (byte) 0xff, '"'});
    server.start(
        (request, client) -> {
          client.send(new Control.Update(null, "first"));
          client.send(new Control.Update(null, "second"));
          return Control.Reply.of(request.command() + request.argument());
        });
    List<String> parts = new ArrayList<>();

    Control.Reply reply =
        client()
            .ask(Control.Command.TO_STORED, name, update -> parts.add(update.part()))
            .orElseThrow();

    assertThat(parts).containsExactly("first", "second");
    assertThat(reply.text()).isEqualTo("TO_STORED" + name);
  }

  @Test
  void aLookupThatComesAfterLockingLeavesTheFileSystemAlone() {
    PathLookup lookups = new PathLookup(null, vault);
    server.start((request, _) -> Control.Reply.of(lookups.serve(request.command(), "note")));
    lookups.stop();

    assertThatThrownBy(() -> client().ask(Control.Command.TO_STORED, "note"))
        .hasMessageContaining("was locked");
  }

  @Test
  void aRefusalStillSaysThatTheHistoryIsOff() {
    server.start(
        (_, _) -> {
          throw VaultException.historyOff("in any words");
        });

    assertThatThrownBy(() -> client().ask(Control.Command.JOB, "", _ -> {}))
        .matches(e -> ((VaultException) e).isHistoryOff());
  }

  @Test
  void aRefusalKeepsItsReasonAndItsWords() {
    server.start(
        (_, _) -> {
          throw new VaultException(Reason.BUSY, "In use.");
        });

    assertThatThrownBy(() -> client().ask(Control.Command.LOCK, null))
        .hasFieldOrPropertyWithValue("reason", Reason.BUSY)
        .hasMessage("In use.");
  }

  @Test
  void aRequestThatIsCutOffIsNeverTakenForDone() throws Exception {
    server.start(
        (_, client) -> {
          client.send(new Control.Update(null, "half"));
          throw new IOException();
        });

    assertThat(client().ask(Control.Command.JOB, null)).isEmpty();
  }

  @Test
  void itIsListedAndAnswersOnlyUntilItCloses() throws Exception {
    server.start((_, _) -> Control.Reply.DONE);
    assertThat(ControlClient.all(home)).containsExactly(client());
    assertThat(client().ask(Control.Command.LOCK, null)).contains(Control.Reply.DONE);

    server.close();

    assertThat(ControlClient.all(home)).isEmpty();
    assertThat(client().ask(Control.Command.LOCK, null)).isEmpty();
  }

  @Test
  void oneInAFolderThatOthersCanWriteIsNotTrusted() throws Exception {
    server.start((_, _) -> Control.Reply.DONE);
    Path sockets = home.state().resolve("run");
    Files.setPosixFilePermissions(sockets, PosixFilePermissions.fromString("rwxrwxrwx"));

    assertThatThrownBy(() -> client().ask(Control.Command.LOCK, null))
        .isInstanceOf(VaultException.class)
        .hasMessageContaining(sockets.toString());
  }

  private ControlClient client() {
    return ControlClient.of(home, vault);
  }
}
