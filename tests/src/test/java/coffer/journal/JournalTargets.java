package coffer.journal;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.audit.Auditor;
import coffer.core.shared.SharedTargets;
import coffer.fs.CryptoFileSystem;
import coffer.fuzz.Target;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Timestamp;
import coffer.vault.Specimen;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Bytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** Segments as the provider and as a member could write them, and the device's ledger. */
public final class JournalTargets {
  private static final int BATCH_START = 16;
  private static final UUID STREAM = new UUID(1, 2);

  private final Specimen sealed;
  private final Segments segments;
  private final Place file;
  private final Path scratch;

  private JournalTargets(Specimen sealed, Path work) throws IOException {
    this.sealed = sealed;
    segments = new Segments(Descriptor.openDirectory(sealed.vault).place());
    file = segments.list().getFirst();
    scratch = Files.createDirectory(work.resolve("ledger"));
  }

  public static List<Target> of(Specimen sealed, Path work) throws IOException {
    return new JournalTargets(sealed, work).targets();
  }

  private List<Target> targets() throws IOException {
    Envelope envelope = segments.envelope(file).orElseThrow();
    Body real = segments.body(file, envelope, sealed.format.cryptor());
    List<Position> reached = List.of(Reader.reached(envelope, real, 0));
    Change first = real.changes().getFirst();
    Attributes some =
        first.attributes().with(0750, ByteBuffer.allocate(9)).with(new Timestamp(1, 2));
    List<Description> descriptions =
        List.of(new Description(first.key(), 1, 1, some), Description.ofDirectory("", some));
    byte[] body =
        Bytes.concat(
            Iterables.toArray(
                new Body(reached, real.changes(), reached, List.of(), descriptions, List.of())
                    .fields(real.changes().subList(0, 2)),
                byte[].class));
    byte[] statements =
        Bytes.concat(
            Iterables.toArray(
                new Body(reached, List.of(), List.of(), List.of(), List.of(), statements(first))
                    .fields(List.of()),
                byte[].class));
    byte[] segment = Files.readAllBytes(sealed.vault.resolve(file.path()));

    byte[] batch = frozenBatch();
    return List.of(
        new Target("journal-segment", QUICK, List.of(segment), input -> segment(input, real)),
        new Target("journal-body", QUICK, List.of(body, statements), this::body),
        new Target("journal-statements", 2 * SLOW, List.of(statements), this::signed),
        new Target("journal-signed", SLOW, List.of(body), this::signed),
        new Target("ledger", QUICK, List.of(batch), this::formerLedger));
  }

  /** One of each kind. A file's encrypted name stands for any other. */
  private static List<Statement> statements(Change change) {
    String name = change.key().name();
    long time = change.time();
    var reach = new Statement.Reach(change.dot().stream(), 1, change.dot().number());
    return List.of(
        new Statement.Setting(time, true, 30, 1 << 30, 365),
        new Statement.Snapshot(STREAM, time, name, List.of(reach)),
        new Statement.SnapshotDeleted(new UUID(3, 4), time),
        new Statement.Purge(time, List.of("0".repeat(64) + ".piece"), List.of(1L)),
        new Statement.CopyName(change.dot(), name),
        new Statement.Ran(time, name, name, "", List.of(new Statement.Secret(name, name)), "", ""));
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

  private boolean body(byte[] input) throws IOException {
    Body body = decode(input);
    try (LedgerStore store = new LedgerStore(scratch.resolve("none"), false);
        Checkpoint checkpoint = new Checkpoint()) {
      Ledger ledger = store.ledger;
      body.changes().forEach(change -> ledger.apply(change, change.time() % 2 == 0, 0));
      body.heads().forEach(checkpoint::add);
      ledger.merge(
          checkpoint,
          dot -> dot.number() % 2 == 0,
          dot -> dot.number() % 3 == 0,
          dot -> dot.number() % 5 == 0,
          () -> {});
      for (Change change : body.changes()) {
        if (change.version() != null) {
          new Judge(ledger).verdict(change.key(), change.version());
        }
        ledger.confirm(change.key(), change.version());
      }
    }
    return !body.changes().isEmpty();
  }

  private static Body decode(byte[] input) throws IOException {
    List<Change> changes = new ArrayList<>();
    List<Change> heads = new ArrayList<>();
    return Body.decode(new ByteArrayInputStream(input), changes::add, heads::add)
        .with(changes, heads);
  }

  /** Sealed and signed by a member, and then read by a mount, a survey and an audit. */
  private boolean signed(byte[] input) throws Exception {
    Body body = decode(input);
    sealed.reset();
    Notary notary = sealed.format.notary();
    Position start = Position.start(STREAM, notary.memberId());
    segments.write(
        start,
        body.fields(body.heads()),
        input[input.length - 1] % 2 == 0,
        sealed.format.cryptor(),
        notary);
    try (CryptoFileSystem fs = sealed.open(false)) {
      Specimen.readAll(fs, fs.root());
      fs.verifier().orElseThrow().survey();
      boolean audited = new Auditor(fs).trail(true, _ -> {}).segments().size() > 1;
      if (!body.statements().isEmpty()) {
        SharedTargets.goBack(fs);
      }
      return audited;
    }
  }

  private static byte[] frozenBatch() throws IOException {
    Path home = Path.of(System.getProperty("coffer.root"), "tests/frozen/1/crashed/laptop");
    try (Stream<Path> files = Files.walk(home)) {
      Path ledger = files.filter(file -> file.endsWith("ledger")).findAny().orElseThrow();
      List<ByteBuffer> batches = new ArrayList<>();
      new FormerLedgerFile(ledger.getParent()).read(batches);
      ByteBuffer last = batches.getLast();
      byte[] batch = new byte[last.remaining()];
      last.get(batch);
      return batch;
    }
  }

  /** One batch of the first release's file, with a checksum that holds. */
  private boolean formerLedger(byte[] input) throws IOException {
    CRC32C crc = new CRC32C();
    crc.update(input);
    ByteBuffer stored =
        ByteBuffer.allocate(BATCH_START + input.length).put("COFFER\1\25".getBytes(US_ASCII));
    stored.putInt(input.length).putInt((int) crc.getValue()).put(input);
    Files.write(scratch.resolve("ledger"), stored.array());
    try (LedgerStore store = new LedgerStore(scratch, false)) {
      store.load();
      return !store.ledger.directoryIds().isEmpty() && !store.streams.written.isEmpty();
    }
  }
}
