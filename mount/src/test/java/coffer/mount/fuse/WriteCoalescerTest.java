package coffer.mount.fuse;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.DamageException;
import coffer.fs.FileHandle;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class WriteCoalescerTest extends WithOneFile {
  private final List<Throwable> failures = new CopyOnWriteArrayList<>();
  private final WriteCoalescer coalescer =
      new WriteCoalescer(
          new Activity() {
            @Override
            public void used() {}

            @Override
            public void read(int bytes) {}

            @Override
            public void wrote(int bytes) {}

            @Override
            public void damaged(DamageException damage) {
              failures.add(damage);
            }

            @Override
            public void failed(Throwable bug) {
              failures.add(bug);
            }
          });

  @Test
  void writesThroughTwoHandlesLandInTheirOrder() throws IOException {
    Random random = new Random(1);
    ByteBuffer model = ByteBuffer.allocate(FileHandle.MAX_READ).limit(0);
    int held = 0;
    try (FileHandle one = find().open(true, false);
        FileHandle other = find().open(true, false)) {
      for (int step = 0, at = 0; step < 1000; step++) {
        byte[] data = new byte[1 + random.nextInt(random.nextInt(50) == 0 ? 50_000 : 500)];
        random.nextBytes(data);
        at = random.nextInt(4) == 0 || at > 500_000 ? random.nextInt(model.limit() + 1) : at;
        held += write(random.nextInt(10) == 0 ? other : one, at, data) ? 1 : 0;
        model.limit(Math.max(model.limit(), at + data.length)).put(at, data);
        at += data.length;
        if (step % 100 == 99) {
          coalescer.flush();
          assertThat(readAll(one).mismatch(model)).as("at step %d", step).isEqualTo(-1);
        }
      }
    }
    assertThat(held).as("writes that were held").isPositive();
    assertThat(failures).isEmpty();
  }

  @Test
  void aHeldWriteIsStoredThoughNoRequestFollows() throws Exception {
    try (FileHandle file = find().open(true, false)) {
      int size = 0;
      while (!write(file, size++, new byte[] {1})) {
        assertThat(size).as("writes before one is held").isLessThan(1000);
      }
      for (int wait = 0; wait < 6000 && readAll(file).remaining() < size; wait++) {
        Thread.sleep(10);
      }
      assertThat(readAll(file).remaining()).isEqualTo(size);
    }
  }

  /** As a write request does. Returns whether it was held. */
  private boolean write(FileHandle file, long at, byte[] data) throws IOException {
    boolean held = coalescer.take(file, at, ByteBuffer.wrap(data));
    if (!held) {
      file.write(at, ByteBuffer.wrap(data));
    }
    return held;
  }
}
