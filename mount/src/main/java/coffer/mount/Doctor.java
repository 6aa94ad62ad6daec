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
    findings.addAll(List.of(folder("device keys", home.data()), folder("logs", home.state())));
    for (MountTable.Mount mount : MountTable.read()) {
      if (libraries.verdict == Verdict.OK && mount.isDead()) {
        findings.add(
            note(
                "dead mount",
                mount.mountPoint() + " has lost its process. Mount or unmount it to clear it."));
      }
    }
    return findings;
  }

  static void requireFuse(boolean allowOther) throws VaultException {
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
      return problem(
          "FUSE",
          DEVICE + " is missing. Run `sudo modprobe fuse`, or pass the device to this container.");
    }
    return Files.isReadable(DEVICE) && Files.isWritable(DEVICE)
        ? ok("FUSE", DEVICE + " is usable")
        : problem("FUSE", "This user may not open " + DEVICE + ". Run `sudo chmod 666 /dev/fuse`.");
  }

  private static Finding fusermount() {
    if (!Files.exists(MTAB)) { // As in a bare container.
      return problem(
          "fusermount3",
          "It cannot unmount without " + MTAB + ". Run `sudo ln -s /proc/mounts " + MTAB + "`.");
    }
    return Splitter.on(':')
        .omitEmptyStrings()
        .splitToStream(System.getenv().getOrDefault("PATH", "/usr/bin:/bin"))
        .map(folder -> Path.of(folder, "fusermount3"))
        .filter(Files::isExecutable)
        .findFirst()
        .map(found -> ok("fusermount3", found.toString()))
        .orElse(
            problem("fusermount3", "fusermount3 is not on the PATH. Install the fuse3 package."));
  }

  private static Finding libraries() {
    try {
      FuseServer.loadLibrary();
      new Password("").close();
      return ok(
          "libraries", "loaded, as user " + Owner.processUser() + " on Java " + Runtime.version());
    } catch (LinkageError e) {
      return problem("libraries", e.getMessage() + ". Install that library, or reinstall Coffer.");
    }
  }

  /** A sandbox or a security module can refuse what every permission allows. */
  private static Finding trialMount() {
    Path folder;
    try {
      folder = Files.createTempDirectory("coffer-doctor-");
    } catch (IOException e) {
      String why = VaultException.cannot("make a temporary folder", e).getMessage();
      return note("mount", "Not tried. " + why);
    }
    try {
      FuseServer.tryMount(folder);
    } catch (IOException e) {
      var _ = folder.toFile().delete();
      return problem(
          "mount",
          MountFailure.describe(folder, e)
              + " A container or a sandbox has to allow FUSE mounts, and fusermount3 has to be"
              + " setuid root.");
    }
    return folder.toFile().delete()
        ? ok("mount", "mounted and unmounted a folder in " + folder.getParent())
        : problem("mount", "Cannot unmount " + folder + ". Run `fusermount3 -u` on it to see why.");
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
            ? ok("enclave", "made keys, then sealed and opened a block")
            : problem("enclave", "A block came back changed. Reinstall Coffer and OpenSSL.");
      }
    } catch (EnclaveException | CryptoException e) {
      return problem(
          "enclave", "It failed (" + e.getMessage() + "). Reinstall Coffer and OpenSSL.");
    }
  }

  private static Finding allowOther() {
    boolean allowed;
    try {
      allowed =
          Owner.processUser() == 0
              || Files.readString(FUSE_CONF)
                  .lines()
                  .anyMatch(l -> l.strip().equals("user_allow_other"));
    } catch (IOException _) {
      allowed = false;
    }
    return allowed
        ? ok("other users", "--allow-other is permitted")
        : note(
            "other users", "--allow-other needs the line user_allow_other in " + FUSE_CONF + ".");
  }

  private static Finding keyMemory() {
    String choice = System.getenv().getOrDefault("COFFER_KEY_MEMORY", "");
    if (!choice.isEmpty() && !choice.equals("locked")) {
      return note(
          "key memory",
          "COFFER_KEY_MEMORY is ignored, since its only value is `locked`. Mend or unset it.");
    }
    return switch (KeyMemory.available()) {
      case SECRET ->
          Files.exists(HIBERNATION)
              ? note(
                  "key memory",
                  "Secret pages, which even the kernel does not map. Linux cannot hibernate while a"
                      + " sealed vault is unlocked; COFFER_KEY_MEMORY=locked allows it.")
              : ok("key memory", "secret pages, which even the kernel does not map");
      case LOCKED ->
          !choice.isEmpty()
              ? ok("key memory", "locked pages, as COFFER_KEY_MEMORY asks; they allow hibernation")
              : note(
                  "key memory",
                  "Locked pages, which stay out of swap and core dumps. Secret pages need Linux"
                      + " 6.5, or 5.14 started with secretmem.enable=1.");
      case UNDUMPABLE ->
          note(
              "key memory",
              "Keys stay out of core dumps, but can reach swap. Raise `ulimit -l` to 8192.");
    };
  }

  private static Finding hardware(String subject, Protection protection) {
    return protection
        .obstacle()
        .map(obstacle -> note(subject, obstacle.getMessage()))
        .orElse(ok(subject, "usable; `coffer protect` moves a vault's keys to it"));
  }

  private static Finding protection() {
    Protection best = Protection.best();
    return best == Protection.SOFTWARE
        ? note(
            "protection",
            "New vaults get software protection: the device secret is a file on this disk.")
        : ok("protection", "new vaults get " + best + " protection");
  }

  private static Finding folder(String subject, Path folder) {
    try {
      Path probe = SafeFiles.createPrivateDirectories(folder).resolve("probe" + UUID.randomUUID());
      SafeFiles.create(probe, new byte[PROBE_SIZE]); // A full disk still takes an empty file.
      Files.delete(probe);
      return ok(subject, folder.toString());
    } catch (IOException e) {
      return problem(subject, VaultException.cannot("write in " + folder, e).getMessage());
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
