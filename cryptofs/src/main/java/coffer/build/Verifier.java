package coffer.build;

import coffer.files.Entry;
import coffer.files.Session;
import coffer.files.Standing;
import coffer.files.Tree;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.SharedHistory.Snapshot;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;

/** Holds a build's record against the vault: its signer, its outputs and its snapshot. */
public record Verifier(BuildHost host) {
  /** A record that holds. */
  public static final class Verified {
    private final Envelope envelope;
    private final Provenance provenance;
    private final String snapshot;

    private Verified(Envelope envelope, Provenance provenance, String snapshot) {
      this.envelope = envelope;
      this.provenance = provenance;
      this.snapshot = snapshot;
    }

    public Standing.Device device() {
      return envelope.signer;
    }

    /** Its name now. */
    public String snapshot() {
      return snapshot;
    }

    public String rootHash() {
      return provenance.recipe().rootHash();
    }

    public String in() {
      return provenance.recipe().in();
    }

    public List<String> command() {
      return provenance.recipe().command();
    }

    /** Empty if it had none. */
    public String policy() {
      return provenance.recipe().policy();
    }

    public String finished() {
      return provenance.finished();
    }

    public int outputs() {
      return provenance.outputs().size();
    }

    public byte[] record() {
      return envelope.toFile();
    }

    /** The device's, in PEM. */
    public String publicKey() {
      return envelope.publicKey();
    }
  }

  /** Base64 makes it a third larger than its statement. */
  private static final int MOST_KIBIBYTES = 2 * Envelope.MOST_BYTES / 1024;

  /** Takes a record, or its folder. */
  public Verified verify(String path) throws VaultException {
    try (Session session = host.open(Session.Access.READ)) {
      Builder.requireSealed(session);
      Tree tree = new Tree(session, Moment.NOW);
      Entry record = tree.require(path, true);
      if (record.isFolder()) {
        record = tree.require(Entry.join(record.path(), Builder.RECORD), true);
      }
      Standing standing = session.standing();
      Envelope envelope =
          Envelope.open(tree.read(record.path(), MOST_KIBIBYTES), record.path(), standing);
      Provenance provenance = Provenance.parse(envelope.statement(), record.path());
      if (!provenance.device().equals(envelope.signer.id())
          || !provenance.recipe().vault().equals(standing.vaultId())) {
        throw new VaultException(
            Reason.DAMAGED,
            record.path()
                + " is signed by "
                + envelope.signer.label()
                + ", but names another device or vault. Do not trust its outputs.");
      }
      requireMember(session, envelope);
      Entry folder =
          tree.require(record.path().substring(0, record.path().lastIndexOf('/') + 1), true);
      if (differ(provenance.outputs(), Outputs.of(tree, folder, record.name(), host::tell))) {
        throw new VaultException(
            Reason.DAMAGED,
            folder.path()
                + " is not what the build made. If the vault has finished syncing, `coffer audit`"
                + " tells who changed it.");
      }
      return new Verified(
          envelope, provenance, snapshotOf(provenance.recipe(), session.snapshots()));
    }
  }

  /** Fails unless the same outputs come of it. It stores none. */
  public void rebuild(Verified build) throws VaultException {
    Recipe recipe = build.provenance.recipe();
    Builder builder = new Builder(host);
    try (Scratch scratch = Scratch.make()) {
      Grant grant = Grant.of(recipe.command());
      try (Session session =
          host.open(
              recipe.policy().isEmpty() ? Session.Access.READ : Session.Access.WRITE_IF_POSSIBLE)) {
        if (!recipe.policy().isEmpty()) {
          grant = host.grant(session, recipe.policy(), recipe.command(), build.snapshot);
        }
        if (!grant.policyHash().equals(recipe.policyHash())) {
          host.tell("Warning: the policy " + recipe.policy() + " has changed since the build.");
        }
        builder.prepare(session, build.snapshot, recipe, grant, scratch);
      }
      SortedMap<String, String> tools = builder.run(recipe, grant, scratch);
      boolean differs = differ(build.provenance.outputs(), Outputs.of(scratch.out));
      List<String> others = Outputs.differences(build.provenance.tools(), tools);
      if (!others.isEmpty()) {
        host.tell("This computer's tools are not those of the record:");
        others.forEach(line -> host.tell("  " + line));
      }
      if (differs) {
        throw new VaultException(
            Reason.DAMAGED,
            "Building again gave other outputs. "
                + (others.isEmpty() ? "" : "Try with the record's tools. ")
                + "Either the record is false, or the build depends on the time, on chance or on"
                + " the system's libraries.");
      }
    }
  }

  /** A stolen device can sign for ever, and with any date. The journal ends at its revocation. */
  private void requireMember(Session session, Envelope envelope) throws VaultException {
    Standing.Device device = envelope.signer;
    if (device.active()) {
      return;
    }
    if (!session.hasBuild(device.id(), envelope.hash())) {
      throw new VaultException(
          Reason.DAMAGED,
          "The record is signed by "
              + device.label()
              + ", which has been revoked, and the audit trail does not show that it is from before"
              + " that. Build again.");
    }
    host.tell("Warning: " + device.label() + " has been revoked since it made this build.");
  }

  private boolean differ(SortedMap<String, Output> recorded, SortedMap<String, Output> found) {
    List<String> lines = Outputs.differences(recorded, found);
    lines.forEach(host::tell);
    return !lines.isEmpty();
  }

  /** It goes by the root hash, since a name can get a suffix or be used again. */
  private static String snapshotOf(Recipe recipe, List<Snapshot> all) throws VaultException {
    List<Snapshot> same =
        all.stream().filter(one -> recipe.rootHash().equals(one.rootHash())).toList();
    if (!same.isEmpty()) {
      return Builder.named(same, recipe.snapshot()).orElse(same.getFirst()).name();
    }
    Optional<Snapshot> namesake = Builder.named(all, recipe.snapshot());
    if (namesake.map(Snapshot::rootHash).isPresent()) {
      throw new VaultException(
          Reason.DAMAGED,
          "The vault's snapshot "
              + recipe.snapshot()
              + " is not the one that was built, whose root hash is "
              + recipe.rootHash()
              + ". Build again.");
    }
    throw new VaultException(
        "The signature and the outputs hold, but the snapshot "
            + recipe.snapshot()
            + " has been deleted or has not arrived, so the input cannot be checked. Let the vault"
            + " sync, or build again.");
  }
}
