package coffer.fs;

import coffer.journal.Notary;
import coffer.sgx.BatchCryptor;
import org.jspecify.annotations.Nullable;

/**
 * All that differs between the modes, as far as the file system can tell.
 *
 * @param shorteningThreshold the longest encrypted name that is stored as it is
 * @param sealsDirectoryIds whether {@code dir.c9r} is encrypted
 * @param composesNames whether new names have to be UTF-8 and are stored in NFC, rather than as the
 *     bytes that were given
 * @param notary null if the vault has no journal
 */
public record Format(
    BatchCryptor cryptor,
    int shorteningThreshold,
    boolean sealsDirectoryIds,
    boolean composesNames,
    @Nullable Notary notary) {
  public Format(
      BatchCryptor cryptor,
      int shorteningThreshold,
      boolean sealsDirectoryIds,
      boolean composesNames) {
    this(cryptor, shorteningThreshold, sealsDirectoryIds, composesNames, null);
  }

  /** The same, with a journal. */
  public Format recordedBy(Notary device) {
    return new Format(cryptor, shorteningThreshold, sealsDirectoryIds, composesNames, device);
  }
}
