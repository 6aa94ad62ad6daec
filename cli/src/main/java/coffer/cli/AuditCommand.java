package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.audit.Bundle;
import coffer.audit.Database;
import coffer.audit.Invariant;
import coffer.audit.Trail;
import coffer.mount.Audits;
import coffer.mount.Histories;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.SavedText;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import coffer.vault.Witness;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "audit",
    description = {
      "Verify a sealed vault's journal, and list who changed what and when.",
      "Asks for the password only if the vault is locked."
    },
    footer = {
      "%nExamples:",
      "  coffer audit ~/Dropbox/vault",
      "  coffer audit ~/Dropbox/vault --sql \"SELECT path FROM changes LIMIT 5\""
    })
final class AuditCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "VAULT",
      description = "The vault's encrypted folder.")
  private @Nullable Path vault;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PATH",
      description = "List only the changes to this file or folder, even a deleted one.")
  private @Nullable String path;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Times.class,
      description = "List only those from a time on, such as 2026-03-01 or '7d ago'.")
  private @Nullable Long since;

  @Option(
      names = "--device",
      paramLabel = "DEVICE",
      description = "List only those of a device, by its name or the start of its id.")
  private @Nullable String device;

  @Option(
      names = "--keep-days",
      paramLabel = "N",
      description = "From now on, keep signed changes for this long. The default is 400.")
  private @Nullable Integer keepDays;

  @Option(
      names = "--sql",
      paramLabel = "QUERY",
      description =
          "Run one SELECT on the tables vault, devices, segments, changes, faults, stored and"
              + " expected.")
  private @Nullable String sql;

  @Option(
      names = "--invariants",
      description = "Look for lost, stale and resurrected files, and run your own invariants.")
  private boolean invariants;

  @Option(names = "--show-invariants", description = "Print their SQL. Takes no VAULT.")
  private boolean show;

  @Option(
      names = "--export",
      paramLabel = "FILE",
      description = "Save the signed envelopes and the roster in the new FILE, for a third party.")
  private @Nullable Path export;

  @Option(
      names = "--verify",
      paramLabel = "FILE",
      description = "Verify an exported FILE. Takes no VAULT, and needs no key.")
  private @Nullable Path verify;

  @Mixin private WitnessOption witness = new WitnessOption();

  @Option(
      names = "--witness-token-file",
      paramLabel = "FILE",
      description = "For --verify with --witness, on a computer that is no member of the vault.")
  private @Nullable Path tokenFile;

  @Option(names = "--json", description = "Print one object.")
  private boolean json;

  @Mixin private PasswordOptions password = new PasswordOptions();

  @Override
  public Integer call() throws VaultException {
    checkUsage();
    AuditReport report = new AuditReport(json);
    if (vault != null && keepDays != null) {
      DeviceHome home = DeviceHome.fromEnvironment();
      try {
        var _ =
            new Histories(home, vault, password::current)
                .share(new Histories.Sharing(null, null, null, keepDays));
      } catch (VaultException e) {
        throw new LinkedVault(home, vault).sendProposal(e);
      }
      Coffer.say("Signed changes are kept for " + Text.count(keepDays, "day") + ".");
      WitnessOutput.requireToldOfChanges(vault, home);
    } else if (vault != null) {
      audit(new Audits(DeviceHome.fromEnvironment(), vault, password::current), report);
    } else if (verify != null) {
      verify(verify, report);
    } else {
      report.invariants(Invariant.all(invariantsFolder()));
      Coffer.say("Add your own as NAME.sql in " + invariantsFolder() + ".");
    }
    return ExitCode.DONE;
  }

  private void checkUsage() throws VaultException {
    long modes =
        Stream.of(sql != null, invariants, show, export != null, verify != null)
            .filter(given -> given)
            .count();
    if (modes > 1) {
      throw Coffer.misuse(
          "Give only one of --sql, --invariants, --show-invariants, --export and --verify.");
    }
    if ((show || verify != null) == (vault != null)) {
      throw Coffer.misuse(
          vault == null
              ? "Name the vault to audit. See `coffer audit --help`."
              : "--verify and --show-invariants take no vault. Leave it out.");
    }
    if (isFiltered() && (keepDays != null || (modes > 0 && sql == null))) {
      throw Coffer.misuse(
          "A path, --since and --device go only with the list of changes, or with --sql.");
    }
    if (keepDays != null && (modes > 0 || json)) {
      throw Coffer.misuse("--keep-days only changes a setting. Leave out the other options.");
    }
    if (witness.isGiven() ? verify == null : tokenFile != null) {
      throw Coffer.misuse("--witness goes only with --verify, and --witness-token-file with both.");
    }
    if ("".equals(path)) {
      throw Coffer.misuse("The path is empty. For the whole vault, leave it out.");
    }
    if (export != null && json) {
      throw Coffer.misuse("--export writes JSON as it is. Leave out --json.");
    }
  }

  private boolean isFiltered() {
    return path != null || since != null || device != null;
  }

  private Trail trail(Audits audits, boolean inventory) throws VaultException {
    if (!isFiltered()) {
      return audits.trail(inventory, _ -> {});
    }
    if (inventory) {
      throw Coffer.misuse(
          "The tables stored and expected cannot be narrowed so. Put that in the query.");
    }
    return audits.search(since, device, path);
  }

  private void audit(Audits audits, AuditReport report) throws VaultException {
    if (export != null) {
      export(audits, export);
    } else if (invariants) {
      checkInvariants(audits, report);
    } else if (sql != null) {
      Database.requireQuery(sql); // Before anyone types a password for it.
      Trail trail = trail(audits, Database.needsInventory(sql));
      try (Database database = new Database(trail, Database.MEMORY)) {
        report.query(database, sql);
      } finally {
        describe(trail);
      }
      requireNo(trail.faults());
    } else {
      Trail trail = trail(audits, false);
      report.changes(trail);
      describe(trail);
      requireNo(trail.faults());
    }
  }

  private void checkInvariants(Audits audits, AuditReport report) throws VaultException {
    List<Invariant> all = Invariant.all(invariantsFolder());
    Trail trail = audits.trail(true, _ -> {});
    List<Invariant.Outcome> outcomes;
    try (Database database = new Database(trail, Database.MEMORY)) {
      outcomes = all.stream().map(invariant -> invariant.check(database)).toList();
    }
    report.outcomes(outcomes, trail.faults());
    describe(trail);
    requireNo(trail.faults());
    long broken = outcomes.stream().filter(outcome -> !outcome.rows().isEmpty()).count();
    if (broken > 0) {
      throw new VaultException(
          Reason.DAMAGED,
          Text.count(broken, "invariant")
              + " broken. Let the vault finish syncing; then `coffer check` gives the way out for"
              + " each lost, stale or resurrected file.");
    }
    if (!outcomes.stream().allMatch(Invariant.Outcome::holds)) {
      throw new VaultException(
          "Not all could be run. Correct those in " + invariantsFolder() + ".");
    }
    if (trail.stored().stream().anyMatch(stored -> stored.verdict().equals("unreadable"))) {
      throw new VaultException(
          "Some files could not be read, and so were not judged. `coffer check` names them.");
    }
  }

  private static void export(Audits audits, Path file) throws VaultException {
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(file + " already exists. Choose a new file name.");
    }
    Audits.Export made = audits.export();
    try {
      SafeFiles.create(file, made.bundle().toJson().getBytes(UTF_8));
    } catch (IOException e) {
      throw VaultException.cannot("write " + file, e);
    }
    Coffer.say(
        "Saved %s in %s. Whoever verifies it needs the vault's id from you, by another way:"
            .formatted(Text.count(made.bundle().envelopes().size(), "envelope"), file));
    System.out.println(made.bundle().vaultId());
    made.faults().forEach(AuditCommand::say);
    requireNo(made.faults());
  }

  private void verify(Path file, AuditReport report) throws VaultException {
    Bundle bundle;
    try (InputStream in = Files.newInputStream(file)) {
      bundle = Bundle.parse(SavedText.decode(in.readNBytes(Bundle.MAX_SIZE + 1)));
    } catch (CharacterCodingException _) {
      throw new VaultException(file + SavedText.ADVICE);
    } catch (IOException e) {
      throw VaultException.cannot("read " + file, e);
    }
    Bundle.Findings findings = bundle.verify();
    Optional<Bundle.Witnessed> held =
        findings.faults().isEmpty() ? holdAgainstWitness(bundle) : Optional.empty();
    if (held.filter(found -> !found.faults().isEmpty()).isPresent()) {
      List<String> faults = held.get().faults();
      report.bundle(
          new Bundle.Findings(findings.vaultId(), findings.envelopes(), findings.chains(), faults));
      faults.forEach(fault -> Coffer.say("Fault: " + fault + "."));
      throw new VaultException(
          Reason.DAMAGED,
          "The witness does not bear the bundle out. If that is only older, ask for a new one.");
    }
    report.bundle(findings);
    findings.faults().forEach(fault -> Coffer.say("Fault: " + fault + "."));
    if (!findings.faults().isEmpty()) {
      throw new VaultException(
          Reason.DAMAGED,
          "The bundle does not hold. It was altered, or its vault's journal was. Ask its owner.");
    }
    Coffer.say(
        "Verified %s in %s. Anyone can make a vault: compare the id with one that its owner gave you."
            .formatted(
                Text.count(findings.envelopes(), "envelope"),
                Text.count(findings.chains().size(), "chain")));
    if (held.orElse(null) instanceof Bundle.Witnessed found) {
      Coffer.say("It has all that the witness knows of, as of " + found.time() + ".");
      found
          .silent()
          .forEach(name -> Coffer.say("But the witness has not heard from " + name + "."));
    }
  }

  private Optional<Bundle.Witnessed> holdAgainstWitness(Bundle bundle) throws VaultException {
    if (!(witness.find().orElse(null) instanceof Witness.Address at)) {
      return Optional.empty();
    }
    String token = tokenFile == null ? null : String.join("", Lines.of(tokenFile));
    return Optional.of(bundle.holdAgainst(at, token, DeviceHome.fromEnvironment()));
  }

  private void describe(Trail trail) {
    trail.faults().forEach(AuditCommand::say);
    trail.limits().forEach(limit -> Coffer.say(Escapes.text(limit)));
    if (isFiltered()) {
      trail.devices().stream()
          .map(Trail.Device::completeSince)
          .filter(Objects::nonNull)
          .findAny()
          .ifPresent(time -> Coffer.say("The trail is complete only from " + time + "."));
      Coffer.say(
          "Each of these was verified when this computer first read it. With no path or filter, an"
              + " audit verifies all again.");
    } else if (trail.faults().isEmpty()) {
      Coffer.say("Verified " + Text.count(trail.segments().size(), "segment") + ".");
    }
  }

  private static void say(Trail.Fault fault) {
    Coffer.say(Escapes.text("Fault: " + fault.storedPath() + ": " + fault.problem() + "."));
  }

  private static void requireNo(List<Trail.Fault> faults) throws VaultException {
    if (!faults.isEmpty()) {
      throw new VaultException(
          Reason.DAMAGED,
          "The journal has been tampered with"
              + (faults.stream().anyMatch(Trail.Fault::certain)
                  ? ""
                  : ", unless sync has yet to finish")
              + ", so this account may be incomplete. `coffer check` gives the way out.");
    }
  }

  private static Path invariantsFolder() {
    return DeviceHome.configFromEnvironment().resolve("invariants");
  }
}
