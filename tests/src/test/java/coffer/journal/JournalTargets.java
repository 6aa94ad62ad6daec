package coffer.journal;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;

import coffer.audit.Auditor;
import coffer.fs.CryptoFileSystem;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.vault.Specimen;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;

/** Segments as the provider and as a member could write them, and the device's ledger. */
public final class JournalTargets {
  private static final int BATCH_START = 16;
  private static final UUID STREAM = new UUID(1, 2);

  private final Specimen sealed;
  private final Segments segments;
  private final Place file;
  private final Path scratch;
  private final byte[] ledger;

  private JournalTargets(Specimen sealed, Path work) throws IOException {
    this.sealed = sealed;
    segments = new Segments(Descriptor.openDirectory(sealed.vault).place());
    file = segments.list().getFirst();
    scratch = Files.createDirectory(work.resolve("ledger"));
    ledger = Files.readAllBytes(sealed.local.resolve("ledger"));
  }

  public static List<Target> of(Specimen sealed, Path work) throws IOException {
    return new JournalTargets(sealed, work).targets();
  }

  private List<Target> targets() throws IOException {
    Envelope envelope = segments.envelope(file).orElseThrow();
    Body real = segments.body(file, envelope, sealed.format.cryptor());
    List<Position> reached = List.of(Reader.reached(envelope, real, 0));
    byte[] body = new Body(reached, real.changes(), reached, real.changes().subList(0, 2)).encode();
    byte[] segment = Files.readAllBytes(sealed.vault.resolve(file.path()));
    // The first batch only claims a stream.
    int second = BATCH_START + ByteBuffer.wrap(ledger).getInt(8) + 8;
    byte[] batch =
        Arrays.copyOfRange(ledger, second, second + ByteBuffer.wrap(ledger).getInt(second - 8));
    return List.of(
        new Target("journal-segment", QUICK, List.of(segment), input -> segment(input, real)),
        new Target("journal-body", QUICK, List.of(body), JournalTargets::body),
        new Target("journal-signed", SLOW, List.of(body), this::signed),
        new Target("ledger", QUICK, List.of(batch), this::ledger));
  }

  /** Accepted once its envelope is. Whatever else changes, it never says anything new. */
  private boolean segment(byte[] input, Body real) throws IOException {
    Files.write(scratch.resolve("segment"), input);
    try (Descriptor folder = Descriptor.openDirectory(scratch)) {
      Place place = folder.place().resolve("segment");
      Envelope envelope = segments.envelope(place).orElse(null);
      if (envelope == null) {
        var _ = segments.isNewer(place);
        return false;
      }
      assert Arrays.equals(envelope.encode(), Arrays.copyOf(input, Envelope.SIZE));
      try {
        assert segments.body(place, envelope, sealed.format.cryptor()).equals(real);
        envelope.isSignedBy(sealed.format.notary().roster().members().getFirst().signingKey());
      } catch (IOException _) {
        // Altered.
      }
      return true;
    }
  }

  private static boolean body(byte[] input) throws IOException {
    Body body = Body.decode(input);
    Ledger ledger = new Ledger();
    body.changes().forEach(change -> ledger.apply(change, change.time() % 2 == 0, 0));
    ledger.merge(body.heads(), dot -> dot.number() % 2 == 0, dot -> dot.number() % 3 == 0, 0);
    for (Change change : body.changes()) {
      if (change.version() != null) {
        ledger.judge(change.key(), change.version());
      }
      ledger.confirm(change.key(), change.version());
    }
    return !body.changes().isEmpty();
  }

  /** Sealed and signed by a member, and then read by a mount, a survey and an audit. */
  private boolean signed(byte[] input) throws Exception {
    Body body = Body.decode(input);
    sealed.reset();
    Notary notary = sealed.format.notary();
    Position start = Position.start(STREAM, notary.memberId());
    segments.write(start, body, input[input.length - 1] % 2 == 0, sealed.format.cryptor(), notary);
    try (CryptoFileSystem fs = sealed.open(false)) {
      Specimen.readAll(fs, fs.root());
      fs.verifier().orElseThrow().survey();
      return new Auditor(fs).trail(true, _ -> {}).segments().size() > 1;
    }
  }

  /** One batch, with a checksum that holds. */
  private boolean ledger(byte[] input) throws IOException {
    CRC32C crc = new CRC32C();
    crc.update(input);
    ByteBuffer stored = ByteBuffer.allocate(BATCH_START + input.length).put(ledger, 0, 8);
    stored.putInt(input.length).putInt((int) crc.getValue()).put(input);
    Files.write(scratch.resolve("ledger"), stored.array());
    Ledger read = new Ledger();
    Streams streams = new Streams();
    new LedgerFile(scratch).load(read, streams);
    return !read.directoryIds().isEmpty() && !streams.written.isEmpty();
  }
}
