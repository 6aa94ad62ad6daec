package coffer.fuzz;

import coffer.app.settings.SettingsTargets;
import coffer.attest.EvidenceTargets;
import coffer.build.RecordTargets;
import coffer.core.shared.SharedTargets;
import coffer.fs.FileSystemTargets;
import coffer.heads.HeadsTargets;
import coffer.journal.JournalTargets;
import coffer.mount.ControlTargets;
import coffer.secrets.SecretsTargets;
import coffer.sync.round.NoteTargets;
import coffer.vault.BoardTargets;
import coffer.vault.Specimen;
import coffer.vault.VaultException;
import coffer.vault.VaultTargets;
import coffer.witness.server.WitnessTargets;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * What Jazzer runs. An input's first byte picks a target, so that all share one start-up. With its
 * top bit set, the rest changes single bytes of a seed: most of libFuzzer's mutations move bytes,
 * which spoils every length before them.
 */
public final class Driver {
  private static final class Tally {
    final Target target;
    long runs;
    long accepted;

    Tally(Target target) {
      this.target = target;
    }

    double rounds() {
      return (double) runs / target.runs();
    }

    boolean hasHadEnough() {
      return rounds() >= 1 && accepted > 0 && accepted < runs;
    }
  }

  private static final int PATCHES = 0x80;
  private static final List<Tally> tallies = new ArrayList<>();
  private static final boolean SHORT = Boolean.getBoolean("coffer.fuzz.short");
  private static final AtomicReference<Throwable> elsewhere = new AtomicReference<>();

  private Driver() {}

  public static void fuzzerInitialize() throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((_, bug) -> elsewhere.set(bug));
    Path work = Files.createTempDirectory("specimens");
    Specimen sealed = Specimen.sealed(work.resolve("sealed"));
    Specimen cryptomator = Specimen.cryptomator(work.resolve("cryptomator"));
    List<Target> targets = new ArrayList<>(VaultTargets.of(sealed, work));
    targets.addAll(BoardTargets.of(work.resolve("board")));
    targets.addAll(JournalTargets.of(sealed, work));
    targets.addAll(FileSystemTargets.of(sealed, cryptomator));
    targets.addAll(SharedTargets.of(sealed));
    targets.addAll(SecretsTargets.all());
    targets.addAll(RecordTargets.all());
    targets.addAll(NoteTargets.of(work));
    targets.addAll(WitnessTargets.of(work));
    targets.addAll(HeadsTargets.of(sealed, work));
    targets.addAll(EvidenceTargets.of(work));
    targets.addAll(ControlTargets.of(sealed));
    targets.addAll(SettingsTargets.of(work));
    for (Target target : targets) {
      byte pick = (byte) tallies.size();
      tallies.add(new Tally(target));
      for (int i = 0; i < target.seeds().size(); i++) {
        Path seed = Path.of(System.getProperty("coffer.fuzz.corpus"), target.name() + i);
        Files.write(seed, Bytes.concat(new byte[] {pick}, target.seeds().get(i)));
        Files.write(
            Path.of(seed + "-patched"),
            new byte[] {(byte) (pick | PATCHES), (byte) i, 0, 40, 1, 0, 0, 0});
      }
    }
  }

  public static void fuzzerTestOneInput(byte[] data) throws Exception {
    if (data.length < 2) {
      return;
    }
    Tally tally = tallies.get((data[0] & (PATCHES - 1)) % tallies.size());
    double fewest = tallies.stream().mapToDouble(Tally::rounds).min().orElseThrow();
    // libFuzzer favours what has the most branches, so a target that is far ahead waits.
    if (SHORT ? tally.hasHadEnough() : tally.rounds() > fewest + 1) {
      return;
    }
    byte[] input =
        (data[0] & PATCHES) == 0
            ? Arrays.copyOfRange(data, 1, data.length)
            : patched(tally.target, data);
    boolean isSeed = tally.target.seeds().stream().anyMatch(seed -> Arrays.equals(seed, input));
    tally.runs += isSeed ? 0 : 1;
    try {
      tally.accepted += tally.target.parser().accepts(input) && !isSeed ? 1 : 0;
    } catch (IOException | VaultException _) {
      // A refusal.
    }
    if (elsewhere.get() != null) {
      throw new AssertionError("In another thread", elsewhere.get());
    }
  }

  public static void fuzzerTearDown() {
    for (Tally tally : tallies) {
      System.out.println("depth " + tally.target.name() + " " + tally.runs + " " + tally.accepted);
    }
  }

  /** A byte picks the seed, and each three that follow are an offset and the bits to flip there. */
  private static byte[] patched(Target target, byte[] data) {
    ByteBuffer in = ByteBuffer.wrap(data).position(1);
    byte[] seed = target.seeds().get(Byte.toUnsignedInt(in.get()) % target.seeds().size()).clone();
    while (in.remaining() >= 3) {
      int at = Short.toUnsignedInt(in.getShort()) % seed.length;
      seed[at] ^= in.get();
    }
    return seed;
  }
}
