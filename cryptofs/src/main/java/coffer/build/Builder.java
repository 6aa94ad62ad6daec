package coffer.build;

import coffer.files.Entry;
import coffer.files.Session;
import coffer.files.Streams;
import coffer.files.Tree;
import coffer.files.Upload;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.SharedHistory.Snapshot;
import coffer.internal.PlainNames;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Builds from a snapshot, and stores the outputs with their record: all of them, or nothing. */
public record Builder(BuildHost host) {
  /** The record's name, beside the outputs. */
  public static final String RECORD = "provenance.intoto.jsonl";

  /**
   * Returns the record's path.
   *
   * @param in a folder of the snapshot
   * @param out a path that is free, or is an empty folder
   */
  public String build(
      String snapshotName, String in, String out, @Nullable String policy, List<String> command)
      throws VaultException {
    try (Scratch scratch = Scratch.make()) {
      Grant grant;
      Recipe recipe;
      // To write, so that no build is run in vain.
      try (Session session = host.open(Session.Access.WRITE)) {
        requireSealed(session);
        requireFree(session, out);
        Snapshot snapshot = complete(session, snapshotName);
        Entry folder = folder(session, snapshot, in);
        grant =
            policy == null
                ? Grant.of(command)
                : host.grant(session, policy, command, snapshot.name());
        for (String word : grant.command()) {
          Outputs.recordable(word);
        }
        recipe =
            new Recipe(
                session.standing().vaultId(),
                snapshot.name(),
                String.valueOf(snapshot.rootHash()),
                Outputs.recordable(folder.path()),
                grant.command(),
                Sandbox.environment(TimeUnit.MICROSECONDS.toSeconds(snapshot.time())),
                grant.policy(),
                grant.policyHash());
        prepare(session, snapshot.name(), recipe, grant, scratch);
      }
      String started = now();
      SortedMap<String, String> tools = run(recipe, grant, scratch);
      String finished = now();
      SortedMap<String, Output> outputs = outputsIn(scratch);
      Session session = openToStore();
      try (Interruption signal = new Interruption();
          session) {
        var provenance =
            new Provenance(
                recipe, tools, outputs, session.standing().deviceId(), started, finished);
        return store(
            session, Envelope.sign(provenance.toStatement(), session), grant, scratch, out, signal);
      }
    }
  }

  /** Giving up would lose the outputs. */
  private Session openToStore() throws VaultException {
    for (boolean first = true; ; first = false) {
      try {
        return host.open(Session.Access.WRITE);
      } catch (VaultException e) {
        if (e.reason() != VaultException.Reason.BUSY) {
          throw e;
        }
        if (first) {
          host.tell("Waiting to store the outputs. " + e.getMessage());
        }
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
      }
    }
  }

  static void requireSealed(Session session) throws VaultException {
    if (!session.standing().isSealed()) {
      throw new VaultException(
          "A recorded build takes a sealed vault's snapshots and signatures, which a Cryptomator"
              + " vault lacks. `coffer convert` makes a sealed copy.");
    }
  }

  static Optional<Snapshot> named(List<Snapshot> all, String name) {
    return all.stream()
        .filter(one -> PlainNames.composed(one.name()).equals(PlainNames.composed(name)))
        .findAny();
  }

  /** Lays out the input. Secrets that are handed out are in the audit trail, whatever follows. */
  void prepare(Session session, String snapshot, Recipe recipe, Grant grant, Scratch scratch)
      throws VaultException {
    Snapshot source = complete(session, snapshot);
    FileTime time = FileTime.from(TimeUnit.MICROSECONDS.toSeconds(source.time()), TimeUnit.SECONDS);
    new Input(new Tree(session, new Moment(snapshot, null)), scratch.in, time)
        .copy(folder(session, source, recipe.in()), host::tell);
    if (!recipe.rootHash().equals(complete(session, snapshot).rootHash())) {
      throw new VaultException("The snapshot " + snapshot + " has just been replaced. Try again.");
    }
    if (!grant.policy().isEmpty() && session.standing().writable()) {
      session.record(grant.asRun("", ""));
    }
  }

  SortedMap<String, String> run(Recipe recipe, Grant grant, Scratch scratch) throws VaultException {
    return new Sandbox(scratch, host.privateFolders()).run(grant, recipe.environment());
  }

  private static SortedMap<String, Output> outputsIn(Scratch scratch) throws VaultException {
    SortedMap<String, Output> outputs = Outputs.of(scratch.out);
    if (outputs.isEmpty()) {
      throw new VaultException(
          "The build left no file in /out, so nothing was stored. Have it write its results there;"
              + " $OUT names that folder.");
    }
    if (Files.exists(scratch.out.resolve(RECORD), LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(
          "The build made /out/"
              + RECORD
              + ", which is its record's name, so nothing was stored. Have it use another.");
    }
    return outputs;
  }

  private String store(
      Session session,
      Envelope envelope,
      Grant grant,
      Scratch scratch,
      String out,
      Interruption signal)
      throws VaultException {
    requireFree(session, out);
    String draft = session.draftFolder();
    new Upload(session, host::tell, signal::hasCome).copy(scratch.out, draft);
    var _ = session.write(Entry.join(draft, RECORD), 0644, false, Streams.of(envelope.toFile()));
    session.publish(draft, out);
    String record = new Tree(session, Moment.NOW).require(Entry.join(out, RECORD), true).path();
    session.record(grant.asRun(record, envelope.hash()));
    session.commit();
    return record;
  }

  private static void requireFree(Session session, String out) throws VaultException {
    if (session.find(Moment.NOW, out, true) instanceof Entry there
        && (!there.isFolder()
            || there.path().equals("/")
            || !session.list(Moment.NOW, out).entries().isEmpty())) {
      throw new VaultException(
          "The vault has "
              + there.path()
              + " already, and a build replaces nothing. Give a new folder as --out.");
    }
  }

  private static Snapshot complete(Session session, String name) throws VaultException {
    Snapshot snapshot =
        named(session.snapshots(), name)
            .orElseThrow(
                () ->
                    new VaultException(
                        "There is no snapshot called "
                            + name
                            + ". `coffer snapshot create` takes one."));
    if (snapshot.rootHash() == null) {
      throw new VaultException(
          "Some of the records that "
              + name
              + " needs are gone, or have not arrived. Let the vault sync, and try again.");
    }
    return snapshot;
  }

  private static Entry folder(Session session, Snapshot snapshot, String path)
      throws VaultException {
    if (session.find(new Moment(snapshot.name(), null), path, true) instanceof Entry entry
        && entry.isFolder()) {
      return entry;
    }
    throw new VaultException(
        "The snapshot "
            + snapshot.name()
            + " has no folder "
            + path
            + ". `coffer ls --snapshot` shows what it has.");
  }

  private static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
