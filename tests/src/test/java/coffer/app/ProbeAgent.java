package coffer.app;

import java.nio.file.Path;

/** Starts the probe in the app's JVM. The app's child processes inherit the agent, and skip it. */
public final class ProbeAgent {
  private ProbeAgent() {}

  public static void premain(String socket) {
    if (System.getProperty("sun.java.command").equals("coffer.app.Main")) {
      Thread.ofPlatform().daemon().start(() -> Probe.serve(Path.of(socket)));
    }
  }
}
