package coffer.fs;

import coffer.posix.Stat;

/**
 * A node and its attributes. It counts as one reference to the node, which the receiver gives back
 * with {@link CryptoFileSystem#forget}.
 */
public record Found(Node node, Stat attributes) {}
