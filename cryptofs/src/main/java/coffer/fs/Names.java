package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.text.Normalizer;
import java.util.List;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileNameCryptor;

/** Encrypts, shortens and decrypts names. */
final class Names {
  static final String SUFFIX = ".c9r";
  static final String SHORTENED_SUFFIX = ".c9s";
  static final String LONG_NAME_FILE = "name.c9s";
  static final int MAX_BYTES = 255;

  private static final BaseEncoding BASE64 = BaseEncoding.base64Url();
  private static final int MAX_LONG_NAME_FILE = 10 << 10;
  private static final int CACHED = 16_384;

  private final Storage storage;
  private final FileNameCryptor cryptor;

  // Encryption is deterministic, so nothing in these can go stale.
  private record Key(String directoryId, String name) {
    @Override // Spelled out, since a record's own are slow until the JIT has compiled them.
    public boolean equals(Object other) {
      return other instanceof Key key
          && name.equals(key.name)
          && directoryId.equals(key.directoryId);
    }

    @Override
    public int hashCode() {
      return 31 * directoryId.hashCode() + name.hashCode();
    }
  }

  private final Cache<Key, Name> byPlain = CacheBuilder.newBuilder().maximumSize(CACHED).build();
  private final Cache<Key, Name> byStored = CacheBuilder.newBuilder().maximumSize(CACHED).build();

  Names(Storage storage) {
    this.storage = storage;
    this.cryptor = storage.format.cryptor().fileNameCryptor();
  }

  /** The ways that a name may be stored: as given, composed, or decomposed as on a Mac. */
  static List<String> spellings(String name) {
    if (CharMatcher.ascii().matchesAllOf(name)) {
      return List.of(name);
    }
    return Stream.of(
            name,
            Normalizer.normalize(name, Normalizer.Form.NFC),
            Normalizer.normalize(name, Normalizer.Form.NFD))
        .distinct()
        .toList();
  }

  static void checkLength(String name) throws PosixException {
    if (Utf8.encodedLength(name) > MAX_BYTES) {
      throw new PosixException(Errno.ENAMETOOLONG);
    }
  }

  /** The name for an entry that is about to be made. */
  Name forNewEntry(Directory directory, String name) throws PosixException {
    checkLength(name);
    if (!isLegal(name)) {
      throw new PosixException(Errno.EINVAL);
    }
    return encrypt(
        directory,
        storage.format.composesNames() ? Normalizer.normalize(name, Normalizer.Form.NFC) : name);
  }

  Name encrypt(Directory directory, String plain) {
    Key key = new Key(directory.id(), plain);
    Name name = byPlain.getIfPresent(key);
    if (name == null) {
      name = of(plain, cryptor.encryptFilename(BASE64, plain, associatedData(directory)) + SUFFIX);
      byPlain.put(key, name);
    }
    return name;
  }

  Name decrypt(Directory directory, String stored) throws IOException {
    Key key = new Key(directory.id(), stored);
    Name name = byStored.getIfPresent(key);
    if (name == null) {
      name = decryptUncached(directory, stored);
      byStored.put(key, name);
      byPlain.put(new Key(directory.id(), name.plain()), name);
    }
    return name;
  }

  private Name decryptUncached(Directory directory, String stored) throws IOException {
    var place = directory.place().resolve(stored);
    String encrypted =
        stored.endsWith(SHORTENED_SUFFIX)
            ? new String(
                storage.readClear(place.resolve(LONG_NAME_FILE), MAX_LONG_NAME_FILE), UTF_8)
            : stored;
    String encoded = encrypted.substring(0, Math.max(0, encrypted.length() - SUFFIX.length()));
    try {
      String plain = cryptor.decryptFilename(BASE64, encoded, associatedData(directory));
      // Only the one stored form that a lookup would compute may be listed.
      Name name = of(plain, BASE64.encode(BASE64.decode(encoded)) + SUFFIX);
      if (name.stored.equals(stored) && isLegal(plain)) {
        return name;
      }
    } catch (AuthenticationFailedException _) {
      // Reported below.
    }
    throw new DamageException(
        place.path(), "the name is damaged, or is that of a sync client's conflict copy");
  }

  @SuppressWarnings("deprecation") // Format 8 prescribes SHA-1; the long name is authenticated.
  private Name of(String plain, String encrypted) {
    if (encrypted.length() <= storage.format.shorteningThreshold()) {
      return new Name(plain, encrypted, null);
    }
    byte[] hash = Hashing.sha1().hashString(encrypted, UTF_8).asBytes();
    return new Name(plain, BASE64.encode(hash) + SHORTENED_SUFFIX, encrypted);
  }

  private static boolean isLegal(String name) {
    return !name.isEmpty()
        && !name.equals(".")
        && !name.equals("..")
        && name.indexOf('/') < 0
        && name.indexOf('\0') < 0;
  }

  private static byte[] associatedData(Directory directory) {
    return directory.id().getBytes(UTF_8);
  }
}
