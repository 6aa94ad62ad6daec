package coffer.core.history;

import coffer.core.Parts;
import coffer.fs.CryptoFileSystem;
import java.io.IOException;
import java.util.function.Predicate;

/** Reads the history's clock, and trims as if that showed another time. */
public record HistoryClock(CryptoFileSystem fs) {
  public long now() {
    return Parts.recorder(fs).log.now();
  }

  public void flush() throws IOException {
    Parts.recorder(fs).log.flush();
  }

  /** Also drops the versions that were kept at the unwanted times. */
  public void trim(Predicate<Long> unwanted, long now) throws IOException {
    Parts.recorder(fs).trimmer.trim(version -> unwanted.test(version.time()), now);
  }
}
