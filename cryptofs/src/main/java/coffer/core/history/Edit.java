package coffer.core.history;

import coffer.core.content.OldBlockSink;
import coffer.core.content.StoredBytes;
import coffer.core.history.Event.Kept;
import coffer.posix.Descriptor;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A version of some blocks, which grows while the file is edited. Needs the file's lock. */
final class Edit implements OldBlockSink {
  private final Recorder recorder;
  private final Kept version;
  private final Descriptor backing;
  private final boolean baseIsLinked;
  private @Nullable Delta delta;

  Edit(Recorder recorder, Kept version, Delta delta, Descriptor backing, boolean baseIsLinked) {
    this.recorder = recorder;
    this.version = version;
    this.delta = delta;
    this.backing = backing;
    this.baseIsLinked = baseIsLinked;
  }

  @Override
  public void save(StoredBytes old, long first, long limit) {
    long blocks = Math.min(limit, recorder.geometry.blocks(version.storedSize())) - first;
    try {
      if (delta != null && blocks > 0) {
        recorder.requireRoom(blocks * recorder.geometry.storedBlock);
        recorder.grew(delta.save(old, first, limit));
      }
    } catch (IOException e) {
      recorder.warn(e);
      end();
    }
  }

  @Override
  public void growing(StoredBytes old, long last) {
    if (version.origin().tail() == null) {
      save(old, last, Long.MAX_VALUE);
    }
  }

  @Override
  public void leaveBase() {
    save(backing::read, 0, baseIsLinked ? 0 : Long.MAX_VALUE);
    end();
  }

  @Override
  public void end() {
    try (Delta ending = delta) {
      delta = null;
      if (ending != null) {
        recorder.store.release(version.file());
        recorder.store.release(version.base());
      }
    } catch (IOException e) {
      recorder.warn(e);
    }
  }
}
