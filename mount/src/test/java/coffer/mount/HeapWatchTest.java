package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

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
