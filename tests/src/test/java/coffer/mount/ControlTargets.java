package coffer.mount;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.fuzz.Target;
import coffer.vault.Specimen;
import coffer.vault.VaultException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** Both directions of the control socket. */
public final class ControlTargets {
  private ControlTargets() {}

  public static List<Target> of(Specimen sealed) throws IOException {
    sealed.reset();
    var warning = new MountStatus.Warning("2026-01-01T00:00:00Z", "d/AB", "a problem", false);
    var status = new MountStatus("/vault", "/mount", 1, false, 2, 3, List.of(warning), List.of());
    List<Record> replies =
        List.of(
            Control.Reply.of(status),
            Control.Reply.of(new Control.Update(new Meter.Reading(1, 2, 3, 4), "part")));
    List<Job<?>> jobs =
        List.of(
            new CheckJob(true),
            new AcceptJob("folder/moved"),
            new Audits.TrailJob(true),
            new HistoryJob("old", false, new HistoryJob.Change(true, 30, 1_000_000L)),
            new RestoreJob(new History.Wish("old", 1, null, "folder/new")));
    String stored = sealed.vault.relativize(sealed.stored("folder/link")).toString();
    List<Control.Request> requests =
        List.of(
            new Control.Request(Control.Command.TO_STORED, "folder/link"),
            new Control.Request(Control.Command.TO_PLAIN, stored));
    return List.of(
        new Target(
            "control-reply",
            QUICK,
            replies.stream().map(Control::line).toList(),
            input ->
                Control.receive(new ByteArrayInputStream(input), Control.Reply.class).orThrow()
                    != null),
        new Target(
            "control-request",
            2 * SLOW,
            requests.stream().map(Control::line).toList(),
            input -> locate(input, sealed)),
        new Target(
            "control-job",
            2 * SLOW,
            jobs.stream().map(job -> JobServer.encode(job).getBytes(UTF_8)).toList(),
            input -> run(input, sealed)));
  }

  /** Accepted once it names a command. */
  private static boolean locate(byte[] input, Specimen sealed) throws IOException {
    var request = Control.receive(new ByteArrayInputStream(input), Control.Request.class);
    if (request.command() == null) {
      return false;
    }
    sealed.reset();
    try (CryptoFileSystem fs = sealed.open(true)) {
      PathLookup.locate(fs, request.command(), Objects.requireNonNullElse(request.argument(), ""));
    } catch (VaultException _) {
      // Nothing is there.
    }
    return true;
  }

  private static boolean run(byte[] input, Specimen sealed) throws Exception {
    Job<?> job = JobServer.parse(new String(input, UTF_8));
    sealed.reset();
    try (CryptoFileSystem fs = sealed.open(false)) {
      return !Control.GSON.toJson(Jobs.runOn(fs, sealed.vault, job, _ -> {})).isEmpty();
    }
  }
}
