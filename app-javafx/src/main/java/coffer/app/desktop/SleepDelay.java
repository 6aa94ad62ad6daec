package coffer.app.desktop;

import coffer.app.core.Strings;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Has logind wait, for the few seconds that it allows, before the computer sleeps. */
public final class SleepDelay {
  private final Executor inOrder = Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());
  // Used on inOrder only. It ends when its input does, so it cannot outlive the app.
  private @Nullable Process inhibitor;

  /** Does not block. */
  public void hold(boolean wanted) {
    inOrder.execute(() -> apply(wanted));
  }

  private void apply(boolean wanted) {
    try {
      if (wanted && (inhibitor == null || !inhibitor.isAlive())) {
        inhibitor =
            new ProcessBuilder(
                    "systemd-inhibit",
                    "--what=sleep",
                    "--mode=delay",
                    "--who=Coffer",
                    "--why=" + Strings.get("autolock.why"),
                    "cat")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
      } else if (!wanted && inhibitor != null) {
        inhibitor.getOutputStream().close();
        inhibitor = null;
      }
    } catch (IOException _) {
      // Without systemd the lock still starts, but may finish only after waking.
    }
  }
}
