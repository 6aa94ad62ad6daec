package coffer.fs;

import static coffer.fs.Computer.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import coffer.sgx.BoardSigner;
import coffer.sgx.CheapSlot;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Protection;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.Slot;
import coffer.vault.BoardNotices;
import coffer.vault.BoardText;
import coffer.vault.Decisions;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** A vault with a board, as its devices meet it. The enclave's own tests have the rules. */
class BoardTest extends WithOneComputer {
  @Test
  void anUpgradeKeepsFilesAndHistoryAndAChangeWaitsForItsVotes() throws Exception {
    a.tree.overwrite("file", TWO);
    try (Computer b = a.another(folder.resolve("b"));
        Computer c = new Computer(folder.resolve("c"))) {
      byte[] stored = a.storedBytes("file");
      setBoard(a, 2, a, b);
      b.take(a);
      assertThat(a.storedBytes("file")).isEqualTo(stored);
      assertThat(a.history().list("/file").versions()).hasSize(1);

      c.pull(a);
      Request request = c.locked().devices().request("c", Protection.SOFTWARE, PASSWORD);
      a.take(c);
      String id = waiting(() -> a.locked().devices().approve(request, PASSWORD));
      a.awaitRoster();
      a.tree.write("new", ONE);
      c.take(a);
      assertThatThrownBy(c::unlock).hasMessageContaining("not enrolled");

      b.take(a);
      Proposal proposal = board(b).votable(id, false);
      assertThatThrownBy(() -> board(b).approve(proposal, "AAAA-AAAA-AAAA-AAAA-AAAA", PASSWORD))
          .hasMessageContaining("not the code");
      board(b).approve(proposal, request.code(), PASSWORD);
      assertThat(b.locked().devices().requests()).isEmpty();
      c.take(b);
      assertThat(c.unlock().tree.read("new")).isEqualTo(ONE);
      assertThat(c.tree.read("file")).isEqualTo(TWO);
      assertThat(c.check()).isEmpty();

      // A writer proposes and has no vote, and one no of two closes the matter.
      String setting = waiting(() -> board(c).set(new Proposal.SetSetting("other", ONE), PASSWORD));
      assertThatThrownBy(() -> board(c).votable(setting, false)).hasMessageContaining("no vote");
      a.take(c);
      Proposal unknown = board(a).votable(setting, true);
      assertThat(BoardText.isUnderstood(unknown)).isFalse();
      assertThat(board(a).reject(unknown, PASSWORD).state()).isEqualTo(Proposal.State.REJECTED);
      b.take(a);
      assertThatThrownBy(() -> board(b).votable(setting, false)).hasMessageContaining("rejected");
      assertThatThrownBy(() -> a.revoke(b)).hasMessageContaining("cannot decide anything without");
    }
  }

  @Test
  void whatAReaderWritesIsTamperingAndWhatItWroteAsAWriterStays() throws Exception {
    try (Computer reader = a.another(folder.resolve("reader"))) {
      writeAndBecomeAReader(reader);

      // It has yet to hear of that, which is all that a changed Coffer would pretend.
      Snapshot base = reader.snapshot();
      reader.tree.write("planted", TWO);
      reader.tree.overwrite("file", TWO);
      Snapshot forged = Client.DROPBOX.merge(base, a.snapshot(), reader.snapshot());
      Snapshot unsigned = Client.DROPBOX.merge(base, a.snapshot(), reader.snapshot());
      var known = a.snapshot().files().keySet();
      unsigned.files().keySet().removeIf(p -> p.startsWith("journal/") && !known.contains(p));
      a.restore(unsigned);
      assertThat(a.check()).containsExactly("unrecorded /file", "unrecorded /planted");
      a.restore(forged);
      for (String name : List.of("file", "planted")) {
        assertThatThrownBy(() -> a.tree.read(name)).hasMessageContaining("a reader may have");
      }
      assertThat(a.tree.fs().alerts())
          .anyMatch(alert -> alert.problem().contains("which may only read, has recorded"));
      assertThat(a.check()).contains("forged-journal /");
      try (Computer later = a.another(folder.resolve("later"))) {
        assertThat(later.tree.read("honest")).isEqualTo(ONE);
        assertThatThrownBy(() -> later.tree.read("planted")).hasMessageContaining("a reader");
      }

      reader.take(a);
      reader.awaitRoster();
      assertThatThrownBy(() -> reader.tree.write("more", TWO)).hasMessageContaining("Read-only");
      assertThatThrownBy(reader::unlock).hasMessageContaining("may only read");
    }
  }

  @Test
  void aConflictCopyThatAReaderPlantsIsRefusedUnderAnyName() throws Exception {
    try (Computer reader = a.another(folder.resolve("reader"))) {
      writeAndBecomeAReader(reader);
      reader.tree.overwrite("file", TWO);
      String stored = a.stored("file").getFileName().toString();
      Files.write(
          a.stored("file").resolveSibling(stored.replace(".c9r", " (1).c9r")),
          reader.storedBytes("file"));

      a.unlock();
      assertThat(a.check()).contains("unrecorded /file");
      String copy =
          a.tree.list("").stream().filter(name -> name.contains("conflict")).findAny().get();
      assertThatThrownBy(() -> a.tree.read(copy)).hasMessageContaining("a reader may have");
      assertThatThrownBy(() -> a.tree.rename(copy, "new")).hasMessageContaining("a reader may");
      assertThat(a.tree.read("file")).isEqualTo(ONE);

      a.verifier().accept("/file");
      assertThat(a.tree.read(copy)).isEqualTo(TWO);
      assertThat(a.tree.read("file")).isEqualTo(ONE);
    }
  }

  @Test
  void norIsACopyWithOldNoncesServedWhileThereIsAReader() throws Exception {
    try (Computer reader = a.another(folder.resolve("reader"))) {
      writeAndBecomeAReader(reader);
      byte[] old = a.storedBytes("file");
      a.unlock().tree.overwrite("file", TWO);
      String stored = a.stored("file").getFileName().toString();
      Files.write(a.stored("file").resolveSibling(stored.replace(".c9r", " (1).c9r")), old);

      a.unlock();
      String copy =
          a.tree.list("").stream().filter(name -> name.contains("conflict")).findAny().get();
      assertThatThrownBy(() -> a.tree.read(copy)).hasMessageContaining("a reader may have");
      assertThat(a.tree.read("file")).isEqualTo(TWO);
    }
  }

  private void writeAndBecomeAReader(Computer reader) throws Exception {
    setBoard(a, 1, a);
    reader.take(a);
    reader.awaitRoster();
    reader.tree.write("honest", ONE);
    a.take(reader);
    board(a).setRole(board(a).assignable("reader", true), true, PASSWORD);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "coffer.long",
      matches = "true",
      disabledReason = "only in the long form")
  void aWriterThatFillsTheRosterIsNamedAndVotedOut() throws Exception {
    try (Computer thief = a.another(folder.resolve("thief"))) {
      setBoard(a, 1, a);
      thief.take(a);
      Path file = only(thief.home.resolve("data/vaults"), "slot");
      CheapSlot.rewrite(file, "secret");
      BoardSigner signer = BoardSigner.of(Slot.decode(Files.readAllBytes(file)), PASSWORD);
      Roster roster = thief.locked().devices().roster();
      List<String> padding = IntStream.range(0, 1500).mapToObj("%064x"::formatted).toList();
      for (int round = 0; round < 45; round++) {
        RosterRecord keys = signer.handOut(roster, padding);
        Files.write(a.vault.resolve("roster").resolve(keys.fileName()), keys.bytes());
      }
      a.awaitRoster();
      assertThatThrownBy(() -> a.tree.write("new", TWO)).hasMessageContaining("Read-only");
      assertThat(a.tree.read("file")).isEqualTo(ONE);
      assertThat(a.locked().alerts()).singleElement().asString().contains("thief", "the most");

      a.revoke(thief);
      a.tree.write("new", TWO);
      try (Computer later = a.another(folder.resolve("later"))) {
        assertThat(later.tree.read("new")).isEqualTo(TWO);
      }
    }
  }

  @Test
  void aRevokedDeviceLocksNobodyOutAndANewOneIsAskedWhomToFollow() throws Exception {
    try (Computer thief = a.another(folder.resolve("thief"));
        Computer joining = new Computer(folder.resolve("joining"))) {
      Snapshot early = a.snapshot();
      setBoard(a, 1, a);
      a.revoke(thief);
      setBoard(thief, 1, thief);
      thief.revoke(a);
      a.take(thief);
      Slot slot = Slot.decode(Files.readAllBytes(only(thief.home.resolve("data/vaults"), "slot")));
      RosterRecord strike = slot.revoke(PASSWORD, recordsIn(early), a.id(), List.of());
      Files.write(a.vault.resolve("roster").resolve(strike.fileName()), strike.bytes());

      a.unlock().tree.write("new", TWO);
      assertThat(a.alerts()).isEmpty();
      assertThat(a.locked().devices().roster().active(Member.Role.DEVICE)).hasSize(1);
      assertThat(board(a).notices().list()).isEmpty();

      joining.pull(a);
      assertThatThrownBy(
              () -> joining.locked().recover(a.recoveryKey(), Protection.SOFTWARE, PASSWORD))
          .hasMessageContaining("coffer board follow");
      assertThat(board(joining).rivals()).hasSize(2);
      assertThatThrownBy(() -> board(joining).follow("0".repeat(63) + "1"))
          .hasMessageContaining("No board");
      board(joining).follow(board(a).board().orElseThrow().founding());
      joining.locked().recover(a.recoveryKey(), Protection.SOFTWARE, PASSWORD);
      assertThat(joining.unlock().tree.read("new")).isEqualTo(TWO);
      assertThat(board(joining).notices().list()).isEmpty();

      a.take(joining);
      BoardNotices notices = board(a).notices();
      assertThat(notices.list()).singleElement().asString().contains("recovery key has been used");
      notices.confirm(notices.list());
      assertThat(notices.list()).isEmpty();
    }
  }

  @Test
  void anUpgradeThatMissedARevocationTakesItBackOnNoDeviceUnasked() throws Exception {
    try (Computer b = a.another(folder.resolve("b"));
        Computer lost = a.another(folder.resolve("lost"))) {
      b.pull(a);
      b.revoke(lost);
      b.tree.write("offline", TWO);
      setBoard(a, 1, a);
      b.take(a);
      b.awaitRoster();
      assertThatThrownBy(() -> b.tree.write("more", TWO)).hasMessageContaining("Read-only");
      assertThat(b.alerts()).containsExactly("unreadable-roster /");
      assertThat(b.locked().alerts().getFirst().advice()).contains("coffer board follow");

      a.take(b);
      assertThat(board(a).notices().list()).singleElement().asString().contains("Revoke lost");
      a.revoke(lost);
      assertThat(a.tree.read("offline")).isEqualTo(TWO);
      b.take(a);
      board(b).follow(board(a).board().orElseThrow().founding());
      b.unlock().tree.write("more", TWO);
      a.take(b);
      assertThat(a.tree.read("more")).isEqualTo(TWO);
    }
  }

  @Test
  void anUpgradeThatMissedANewRecoveryKeySaysThatTheOldWordsCount() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      b.locked().devices().replaceRecoveryKey(PASSWORD, _ -> {});
      setBoard(a, 1, a);
      a.take(b);

      assertThat(board(a).notices().list())
          .singleElement()
          .asString()
          .contains("The old words count");
    }
  }

  @Test
  void aNewRecoveryKeyThatCannotBeProposedSaysWhichWordsToKeep() throws Exception {
    setBoard(a, 1, a);
    SealedVault vault = a.locked();
    Path roster = vault.path().resolve("roster");
    Vault.RecoveryKeyKeeper meanwhile =
        _ -> {
          assertThat(roster.toFile().renameTo(folder.resolve("away").toFile())).isTrue();
          assertThat(folder.resolve("plain").toFile().renameTo(roster.toFile())).isTrue();
        };
    Files.createFile(folder.resolve("plain"));

    assertThatThrownBy(() -> vault.devices().replaceRecoveryKey(PASSWORD, meanwhile))
        .hasMessageContaining("Keep both recovery keys");
  }

  @Test
  void onlyTheBoardShortensTheSharedHistory() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      SharedHistory.Setting usual = a.shared().state().setting();
      SharedHistory.Setting brief = new SharedHistory.Setting(false, 1, 1, 1);
      a.shared().confirm();
      setBoard(a, 1, a);
      b.shared().set(brief); // It has yet to hear of the board.
      a.take(b);
      assertThat(a.shared().state().setting()).isEqualTo(usual);
      assertThatThrownBy(() -> a.shared().set(brief)).hasMessageContaining("board");

      board(a).set(new Proposal.SetSetting(SharedHistory.Setting.NAME, brief.encode()), PASSWORD);
      assertThat(a.shared().state().setting()).isEqualTo(brief);
      assertThat(a.notices()).isEmpty();
    }
  }

  private static Decisions board(Computer on) throws Exception {
    return on.locked().decisions();
  }

  private static void setBoard(Computer on, int approvals, Computer... members) throws Exception {
    List<String> ids = new ArrayList<>();
    for (Computer member : members) {
      ids.add(member.id());
    }
    board(on).setBoard(board(on).policy(ids, approvals, List.of()), PASSWORD);
  }

  private static String waiting(ThrowingCallable change) {
    VaultException ending = catchThrowableOfType(VaultException.class, change);
    assertThat(ending.reason()).as(ending.getMessage()).isEqualTo(VaultException.Reason.WAITING);
    return ending.proposal().orElseThrow();
  }

  private static Path only(Path vaults, String name) throws Exception {
    try (Stream<Path> all = Files.list(vaults)) {
      return all.findFirst().orElseThrow().resolve(name);
    }
  }

  private static List<RosterRecord> recordsIn(Snapshot vault) {
    return vault.files().entrySet().stream()
        .filter(file -> file.getKey().startsWith("roster/"))
        .flatMap(file -> RosterRecord.of(file.getValue().array()).stream())
        .toList();
  }
}
