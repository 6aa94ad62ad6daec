package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.Password;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In a JVM with a vault process's options, makes 600 MB of garbage that lives to be old. */
class HeapWatchTest {
  @Test
  void theHeapFollowsWhatIsAlive() throws Exception {
    String options = "@" + System.getProperty("coffer.root") + "/packaging/files/";
    Process child =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                options + "jvm.options",
                options + "vault.options",
                "-Djava.class.path=" + System.getProperty("java.class.path"),
                HeapWatchTest.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(child.getInputStream().readAllBytes(), UTF_8);

    assertThat(child.waitFor()).as(output).isZero();
    assertThat(Integer.parseInt(output.strip())).as("the largest heap, in MB").isLessThan(200);
  }

  @Test
  void itWatchesTheCheckOfALockedVaultAndEndsWithIt(@TempDir Path folder) throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Path vault = folder.resolve("vault");
    CryptomatorVault.create(vault, home, new Password("secret"), _ -> {});
    List<Boolean> watched = new CopyOnWriteArrayList<>();

    new Mounts(home)
        .examine(vault, false, () -> new Password("secret"), _ -> watched.add(isWatched()));

    assertThat(watched).containsOnly(true);
    assertThat(isWatched()).isFalse();
  }

  private static boolean isWatched() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().equals("heap-watch"));
  }

  public static void main(String[] arguments) {
    HeapWatch watch = new HeapWatch();
    byte[][] alive = new byte[30_000][];
    long largest = 0;
    for (int round = 0; round < 20; round++) {
      Arrays.setAll(alive, _ -> new byte[1000]);
      largest = Math.max(largest, Runtime.getRuntime().totalMemory());
      watch.look();
    }
    System.out.println(largest >> 20);
  }
}
