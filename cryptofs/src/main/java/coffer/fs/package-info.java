/**
 * A vault as a file system: what programs may use of it. Start at {@link
 * coffer.fs.CryptoFileSystem}; names are in {@link coffer.fs.Namespace} and contents in {@link
 * coffer.fs.FileHandle}.
 *
 * <p>Only {@code coffer.core} extends the abstract classes here, and nothing here depends on it.
 */
package coffer.fs;
