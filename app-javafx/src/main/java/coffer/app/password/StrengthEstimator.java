package coffer.app.password;

import coffer.sgx.Password;
import com.nulabinc.zxcvbn.Zxcvbn;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Both ends of a process that runs zxcvbn. That library copies every part of a password into
 * strings, which cannot be wiped, so it gets a process that ends with the form.
 */
final class StrengthEstimator implements AutoCloseable {
  // zxcvbn's time grows steeply with length, and no verdict changes beyond this.
  private static final int MAX_LENGTH = 100;
  // Too large for the JDK's stream buffer, which would keep a copy.
  private static final int FRAME_SIZE = 32 << 10;

  private @Nullable Process process;
  private boolean closed;

  /** From 0 to 4. Blocks, and is called by one thread at a time. */
  int score(Password password) throws IOException {
    Process estimator = started();
    CharBuffer text = password.chars();
    ByteBuffer frame = ByteBuffer.allocate(FRAME_SIZE);
    frame.putChar((char) Math.min(text.length(), MAX_LENGTH));
    text.chars().limit(MAX_LENGTH).forEach(c -> frame.putChar((char) c));
    try {
      estimator.getOutputStream().write(frame.array());
      estimator.getOutputStream().flush();
    } finally {
      Arrays.fill(frame.array(), (byte) 0);
    }
    int score = estimator.getInputStream().read();
    if (score < 0) {
      throw new EOFException();
    }
    return score;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (process != null) {
      process.toHandle().destroyForcibly();
    }
  }

  private synchronized Process started() throws IOException {
    if (closed) {
      throw new EOFException();
    }
    if (process == null) {
      process =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "@" + Path.of(System.getProperty("java.library.path"), "jvm.options"),
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  System.getProperty("java.class.path"),
                  StrengthEstimator.class.getName())
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
    }
    return process;
  }

  public static void main(String[] arguments) throws IOException {
    Zxcvbn zxcvbn = new Zxcvbn();
    byte[] frame = new byte[FRAME_SIZE];
    while (System.in.readNBytes(frame, 0, frame.length) == frame.length) {
      CharBuffer text = ByteBuffer.wrap(frame).asCharBuffer();
      System.out.write(
          zxcvbn.measure(text.slice(1, text.get(0)), List.of("coffer", "vault")).getScore());
      System.out.flush();
    }
  }
}
