package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.mount.fuse.FuseServer;
import coffer.posix.Owner;
import coffer.sgx.EnclaveException;
import coffer.sgx.KeyMemory;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.cryptomator.cryptolib.api.CryptoException;
import org.cryptomator.cryptolib.api.FileContentCryptor;
import org.cryptomator.cryptolib.api.FileHeader;

/** Tries what Coffer needs from this computer, and says how to mend what is missing. */
public final class Doctor {
  /** How much a finding matters. */
  public enum Verdict {
    OK,
    NOTE,
    PROBLEM
  }

  /** The result of one check. */
  public record Finding(Verdict verdict, String subject, String text) {}

  private static final Path DEVICE = Path.of("/dev/fuse");
  private static final Path HIBERNATION = Path.of("/sys/power/disk");
  private static final Path MTAB = Path.of("/etc/mtab");
  private static final Path FUSE_CONF = Path.of("/etc/fuse.conf");

  private static final int PROBE_SIZE = 128 << 10; // As much as an undo log begins with.

  private Doctor() {}

  public static List<Finding> examine(DeviceHome home) throws VaultException {
    List<Finding> findings = new ArrayList<>();
    Finding libraries = libraries();
    findings.addAll(List.of(device(), fusermount(), libraries));
    if (findings.stream().allMatch(finding -> finding.verdict == Verdict.OK)) {
      findings.add(trialMount());
    }
    if (libraries.verdict == Verdict.OK) {
      findings.addAll(List.of(enclave(), allowOther(), keyMemory()));
      findings.addAll(List.of(hardware("SGX", Protection.SGX), hardware("TPM", Protection.TPM)));
      findings.add(protection());
    }
    findings.addAll(SyncPrograms.examine(home));
    findings.addAll(
        List.of(
            folder(Messages.get("doctor.deviceKeys"), home.data()),
            folder(Messages.get("doctor.logs"), home.state())));
    for (MountTable.Mount mount : MountTable.read()) {
      if (libraries.verdict == Verdict.OK && mount.isDead()) {
        findings.add(
            note(
                Messages.get("doctor.deadMount"),
                Messages.get("doctor.deadMount.found", mount.mountPoint())));
      }
    }
    return findings;
  }

  static void requireFuse(boolean allowOther) throws VaultException {
    if (isDeviceUsable()
        && Files.exists(MTAB)
        && findFusermount().isPresent()
        && (!allowOther || allowsOthers())) {
      return; // Without wording the findings, which would cost every mount time.
    }
    for (Finding finding :
        allowOther
            ? List.of(device(), fusermount(), allowOther())
            : List.of(device(), fusermount())) {
      if (finding.verdict != Verdict.OK) {
        throw new VaultException(finding.text);
      }
    }
  }

  private static Finding device() {
    if (!Files.exists(DEVICE)) {
      return problem("FUSE", Messages.get("doctor.fuse.missing", DEVICE));
    }
    return isDeviceUsable()
        ? ok("FUSE", Messages.get("doctor.fuse.ok", DEVICE))
        : problem("FUSE", Messages.get("doctor.fuse.denied", DEVICE));
  }

  private static boolean isDeviceUsable() {
    return Files.isReadable(DEVICE) && Files.isWritable(DEVICE);
  }

  private static Finding fusermount() {
    if (!Files.exists(MTAB)) { // As in a bare container.
      return problem("fusermount3", Messages.get("doctor.fusermount.noMtab", MTAB));
    }
    return findFusermount()
        .map(found -> ok("fusermount3", found.toString()))
        .orElse(problem("fusermount3", Messages.get("doctor.fusermount.missing")));
  }

  private static Optional<Path> findFusermount() {
    return Splitter.on(':')
        .omitEmptyStrings()
        .splitToStream(System.getenv().getOrDefault("PATH", "/usr/bin:/bin"))
        .map(folder -> Path.of(folder, "fusermount3"))
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static Finding libraries() {
    try {
      FuseServer.loadLibrary();
      new Password("").close();
      return ok(
          Messages.get("doctor.libraries"),
          Messages.get("doctor.libraries.ok", Owner.processUser(), Runtime.version()));
    } catch (LinkageError e) {
      return problem(
          Messages.get("doctor.libraries"),
          Messages.get("doctor.libraries.missing", e.getMessage()));
    }
  }

  /** A sandbox or a security module can refuse what every permission allows. */
  private static Finding trialMount() {
    Path folder;
    try {
      folder = Files.createTempDirectory("coffer-doctor-");
    } catch (IOException e) {
      String why = VaultException.failed(Messages.get("cannot.makeTemporary"), e).getMessage();
      return note(Messages.get("doctor.mount"), Messages.get("doctor.mount.untried", why));
    }
    try {
      FuseServer.tryMount(folder);
    } catch (IOException e) {
      var _ = folder.toFile().delete();
      return problem(
          Messages.get("doctor.mount"),
          Messages.get("doctor.mount.refused", MountFailure.describe(folder, e)));
    }
    return folder.toFile().delete()
        ? ok(Messages.get("doctor.mount"), Messages.get("doctor.mount.ok", folder.getParent()))
        : problem(Messages.get("doctor.mount"), Messages.get("doctor.mount.stuck", folder));
  }

  /** Makes a vault's keys in memory, and takes a block through them. */
  private static Finding enclave() {
    try (Password password = new Password("self-test")) {
      // A TPM has its own test, and would keep a counter for these keys.
      Protection best = Protection.best();
      Protection tried = best == Protection.TPM ? Protection.SOFTWARE : best;
      Slot.Enrolment device = Slot.found(tried, password, "").enrolment();
      try (SealedCryptor cryptor = device.slot().unlock(password, List.of(device.record()))) {
        FileHeader header = cryptor.fileHeaderCryptor().create();
        FileContentCryptor blocks = cryptor.fileContentCryptor();
        ByteBuffer plain = UTF_8.encode("self-test");
        ByteBuffer sealed = blocks.encryptChunk(plain.duplicate(), 0, header);
        return blocks.decryptChunk(sealed, 0, header, true).equals(plain)
            ? ok(Messages.get("doctor.enclave"), Messages.get("doctor.enclave.ok"))
            : problem(Messages.get("doctor.enclave"), Messages.get("doctor.enclave.wrong"));
      }
    } catch (EnclaveException | CryptoException e) {
      return problem(
          Messages.get("doctor.enclave"), Messages.get("doctor.enclave.failed", e.getMessage()));
    }
  }

  private static boolean allowsOthers() {
    try {
      return Owner.processUser() == 0
          || Files.readString(FUSE_CONF)
              .lines()
              .anyMatch(l -> l.strip().equals("user_allow_other"));
    } catch (IOException _) {
      return false;
    }
  }

  private static Finding allowOther() {
    return allowsOthers()
        ? ok(Messages.get("doctor.otherUsers"), Messages.get("doctor.otherUsers.ok"))
        : note(
            Messages.get("doctor.otherUsers"), Messages.get("doctor.otherUsers.denied", FUSE_CONF));
  }

  private static Finding keyMemory() {
    String choice = System.getenv().getOrDefault("COFFER_KEY_MEMORY", "");
    if (!choice.isEmpty() && !choice.equals("locked")) {
      return note(Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.ignored"));
    }
    return switch (KeyMemory.available()) {
      case SECRET ->
          Files.exists(HIBERNATION)
              ? note(
                  Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.noHibernation"))
              : ok(Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.secret"));
      case LOCKED ->
          !choice.isEmpty()
              ? ok(
                  Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.lockedByChoice"))
              : note(Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.locked"));
      case UNDUMPABLE ->
          note(Messages.get("doctor.keyMemory"), Messages.get("doctor.keyMemory.swappable"));
    };
  }

  private static Finding hardware(String subject, Protection protection) {
    return protection
        .obstacle()
        .map(obstacle -> note(subject, obstacle.getMessage()))
        .orElse(ok(subject, Messages.get("doctor.hardware.ok")));
  }

  private static Finding protection() {
    Protection best = Protection.best();
    return best == Protection.SOFTWARE
        ? note(Messages.get("doctor.protection"), Messages.get("doctor.protection.software"))
        : ok(Messages.get("doctor.protection"), Messages.get("doctor.protection.ok", best));
  }

  private static Finding folder(String subject, Path folder) {
    try {
      Path probe = SafeFiles.createPrivateDirectories(folder).resolve("probe" + UUID.randomUUID());
      SafeFiles.create(probe, new byte[PROBE_SIZE]); // A full disk still takes an empty file.
      Files.delete(probe);
      return ok(subject, folder.toString());
    } catch (IOException e) {
      return problem(
          subject, VaultException.failed(Messages.get("cannot.write", folder), e).getMessage());
    }
  }

  private static Finding ok(String subject, String text) {
    return new Finding(Verdict.OK, subject, text);
  }

  private static Finding note(String subject, String text) {
    return new Finding(Verdict.NOTE, subject, text);
  }

  private static Finding problem(String subject, String text) {
    return new Finding(Verdict.PROBLEM, subject, text);
  }
}
