package coffer.heads;

import static coffer.fuzz.Target.QUICK;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fuzz.Target;
import coffer.internal.JsonFormats;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.vault.SealedVault;
import coffer.vault.Specimen;
import coffer.vault.Vault;
import coffer.witness.Head;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What a device has of its witness: an answer, and its own memory of earlier ones. */
public final class HeadsTargets {
  private static final String HASH = "2".repeat(64);

  private final Members members;
  private final Setting setting;
  private final Path folder;

  private HeadsTargets(Roster roster, Path folder) {
    Member self = roster.active(Member.Role.DEVICE).getFirst();
    this.members = Members.of(roster, self.id());
    this.setting = new Setting("https://witness.example.org", self.signingKey(), true);
    this.folder = folder;
  }

  public static List<Target> of(Specimen sealed, Path work) throws Exception {
    Roster roster = ((SealedVault) Vault.at(sealed.vault, sealed.home)).devices().roster();
    return new HeadsTargets(roster, work.resolve("heads")).all();
  }

  private List<Target> all() {
    Member self = members.self();
    List<Mark> marks = List.of(new Mark(self.id(), "3".repeat(32), 7, HASH));
    Report report =
        new Report(List.of(HASH), List.of(HASH), marks, true, List.of(self.id()), List.of());
    Head head =
        new Head(
            Tokens.address(HASH),
            self.signingKey(),
            0,
            1,
            Wire.JSON.toJsonTree(report).getAsJsonObject());
    Wire.Heads answer =
        new Wire.Heads(
            2,
            List.of(new Wire.Held(new Head.Signed(Wire.JSON.toJson(head), HASH + HASH), 1)),
            List.of(new Wire.LockState(self.signingKey(), false, 1, 2, HASH)));
    return List.of(
        new Target(
            "witness-answer",
            QUICK,
            List.of(Wire.JSON.toJson(answer).getBytes(UTF_8)),
            this::answer),
        new Target("witness-memory", QUICK, List.of(remembered(answer)), this::memory));
  }

  private boolean answer(byte[] input) throws IOException {
    Wire.Heads answer;
    try {
      answer = Wire.parse(new String(input, UTF_8), Wire.Heads.class);
    } catch (IllegalArgumentException _) {
      return false;
    }
    return memory(remembered(answer));
  }

  /** A head that is remembered already needs no signature, so a changed one gets through. */
  private byte[] remembered(Wire.Heads answer) {
    Memory memory = new Memory();
    memory.setting = setting;
    Memory.Book book = memory.book(setting);
    book.readToken = HASH;
    answer.heads().forEach(held -> book.heads.put(members.self().signingKey(), held));
    book.heads = Contact.verified(book, answer);
    book.locks = answer.locks();
    book.answeredThere = answer.time();
    return JsonFormats.COMPACT.toJson(memory).getBytes(UTF_8);
  }

  private boolean memory(byte[] input) throws IOException {
    Path own = Files.createDirectories(folder.resolve("witness"));
    Files.write(own.resolve("memory.json"), input);
    Files.deleteIfExists(own.resolve("lags.json"));
    Contact contact = new Contact(folder);
    contact.setting(members).flatMap(contact::readToken).ifPresent(Tokens::address);
    return Review.of(contact, members, Progress.NONE)
        .filter(review -> !review.state().alerts().isEmpty())
        .isPresent();
  }
}
