package coffer.fs;

import coffer.sgx.BatchCryptor;

/**
 * All that differs between the modes, as far as the file system can tell.
 *
 * @param shorteningThreshold the longest encrypted name that is stored as it is
 * @param sealsDirectoryIds whether {@code dir.c9r} is encrypted
 * @param composesNames whether new names are stored in NFC rather than as they were spelled
 */
public record Format(
    BatchCryptor cryptor,
    int shorteningThreshold,
    boolean sealsDirectoryIds,
    boolean composesNames) {}
