package coffer.posix;

/** What {@code statvfs} reports. */
public record Space(
    long blockSize,
    long blocks,
    long freeBlocks,
    long availableBlocks,
    long files,
    long freeFiles) {}
