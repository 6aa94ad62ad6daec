package coffer.cli;

import coffer.mount.Doctor;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    description = {
      "Check that this computer has what Coffer needs.",
      "Exits 1 if something has to be mended, and says how."
    })
final class DoctorCommand implements Callable<Integer> {
  @Override
  public Integer call() throws VaultException {
    List<Doctor.Finding> findings = Doctor.examine(DeviceHome.fromEnvironment());
    for (Doctor.Finding finding : findings) {
      System.out.printf(
          "%-8s %-12s %s%n",
          finding.verdict().name().toLowerCase(Locale.ROOT),
          finding.subject(),
          Text.printable(finding.text()));
    }
    boolean failed = findings.stream().anyMatch(f -> f.verdict() == Doctor.Verdict.PROBLEM);
    return failed ? ExitCode.FAILED : ExitCode.DONE;
  }
}
