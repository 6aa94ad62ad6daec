package coffer.core.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.internal.PlainNames;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.NameBytes;
import coffer.sgx.internal.Messages;
import com.google.common.base.CharMatcher;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.io.IOException;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileNameCryptor;
import org.jspecify.annotations.Nullable;

/** Encrypts, shortens and decrypts names. */
public final class Names {
  /** Knows encrypted names whose file another device may have deleted. */
  public interface Recorded {
    Recorded NONE = _ -> Set.of();

    Set<String> in(Directory directory);
  }

  public static final String SUFFIX = ".c9r";
  public static final String SHORTENED_SUFFIX = ".c9s";
  public static final String LONG_NAME_FILE = "name.c9s";
  static final int MAX_BYTES = CryptoFileSystem.MAX_NAME_BYTES;

  /** The characters that the tag and one byte take. */
  static final int SHORTEST = 24;

  private static final BaseEncoding BASE64 = BaseEncoding.base64Url();
  private static final Pattern BASE64_RUN = Pattern.compile("[\\w=-]{" + SHORTEST + ",}");
  private static final Pattern HASH = Pattern.compile("[\\w-]{27}=");
  private static final int MAX_LONG_NAME_FILE = 10 << 10;
  private static final int MAX_EXTENSION = 16;
  private static final int CACHED = 10_000;

  private final Storage storage;
  private final Recorded recordedNames;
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

  private final RecentCache<Key, EntryName> byPlain = new RecentCache<>(CACHED);
  private final RecentCache<Key, EntryName> byStored = new RecentCache<>(CACHED);

  public Names(Storage storage, Recorded recordedNames) {
    this.recordedNames = recordedNames;
    this.storage = storage;
    this.cryptor = storage.format.cryptor().fileNameCryptor();
  }

  /** The ways that a name may be stored: as given, composed, or decomposed as on a Mac. */
  public static List<String> spellings(String name) {
    if (CharMatcher.ascii().matchesAllOf(name) || !NameBytes.isText(name)) {
      return List.of(name);
    }
    return Stream.of(
            name, PlainNames.composed(name), Normalizer.normalize(name, Normalizer.Form.NFD))
        .distinct()
        .toList();
  }

  public static boolean fits(String name) {
    return NameBytes.encode(name).length <= MAX_BYTES;
  }

  /** For example {@code report (2).pdf}, with the stem cut to fit. An empty mark only cuts. */
  public static String marked(String name, String mark) {
    int dot = name.lastIndexOf('.');
    int split = dot > 0 && name.length() - dot <= MAX_EXTENSION ? dot : name.length();
    return fitted(name, split, mark.isEmpty() ? "" : " (" + mark + ')', UnaryOperator.identity());
  }

  /** Puts text into a name, and cuts what is before that until the whole fits in the given form. */
  public static String fitted(String name, int split, String text, UnaryOperator<String> form) {
    for (int end = split; ; end = name.offsetByCodePoints(end, -1)) {
      String whole = form.apply(name.substring(0, end) + text + name.substring(split));
      if (fits(whole)) {
        return whole;
      }
    }
  }

  static void checkLength(String name) throws PosixException {
    if (!fits(name)) {
      throw new PosixException(Errno.ENAMETOOLONG);
    }
  }

  /** Format 8's cipher would take every stray byte for a question mark, and find another file. */
  void checkEncoding(String name) throws PosixException {
    if (storage.format.composesNames() && !NameBytes.isText(name)) {
      throw new PosixException(Errno.EILSEQ);
    }
  }

  /** The name for an entry that is about to be made. */
  public EntryName forNewEntry(Directory directory, String name) throws PosixException {
    checkLength(name);
    checkEncoding(name);
    if (!isLegal(name)) {
      throw new PosixException(Errno.EINVAL);
    }
    return encrypt(directory, storage.format.composesNames() ? PlainNames.composed(name) : name);
  }

  public EntryName encrypt(Directory directory, String plain) {
    Key key = new Key(directory.id(), plain);
    EntryName name = byPlain.get(key);
    if (name == null) {
      name = of(plain, cryptor.encryptFilename(BASE64, plain, associatedData(directory)) + SUFFIX);
      byPlain.put(key, name);
    }
    return name;
  }

  /** So many names of one folder are about to be recognized, and then most likely used. */
  public void expect(int count) {
    byPlain.stretchFor(count);
    byStored.stretchFor(count);
  }

  /**
   * The name of the entry that is stored at a place, or that it is a conflict copy of: the part of
   * its stored name that authenticates, whatever a sync client has put around that.
   *
   * @param inside what the place holds, if it is a folder
   */
  public EntryName recognize(Directory directory, Place place, List<String> inside)
      throws IOException {
    Key key = new Key(directory.id(), place.name());
    EntryName name = byStored.get(key);
    // A device that remembers a lost name must show what the others do.
    if (name == null || (name.unshortened != null && !inside.contains(LONG_NAME_FILE))) {
      name = recognizeLong(directory, place, inside);
      name = name != null ? name : recognizeShort(directory, key.name);
      if (name == null) {
        throw new DamageException(place.path(), Messages.get("name.damaged"));
      }
      if (!name.isLost()) {
        // Its own string, where that will do, so that the two take half the memory.
        byStored.put(
            key.name.equals(name.stored) ? new Key(directory.id(), name.stored) : key, name);
        byPlain.put(new Key(directory.id(), name.plain()), name);
      }
    }
    return name;
  }

  private @Nullable EntryName recognizeShort(Directory directory, String stored) {
    if (StoredNames.looksRegular(stored)) {
      EntryName name = decrypted(directory, stored);
      if (name != null) {
        return name;
      }
    }
    // A marker can be made of Base64's own characters, and join the name at either end.
    for (Matcher runs = BASE64_RUN.matcher(stored); runs.find(); ) {
      String run = runs.group();
      for (int length = SHORTEST; length <= run.length(); length += 4) {
        EntryName name = decrypt(directory, run.substring(0, length));
        name = name != null ? name : decrypt(directory, run.substring(run.length() - length));
        if (name != null) {
          return name;
        }
      }
    }
    return null;
  }

  private @Nullable EntryName recognizeLong(Directory directory, Place place, List<String> inside)
      throws IOException {
    Matcher hash = HASH.matcher(place.name());
    if (!place.name().contains(SHORTENED_SUFFIX) || !hash.find()) {
      return null;
    }
    String original = hash.group() + SHORTENED_SUFFIX;
    List<Place> sources = new ArrayList<>();
    inside.stream().filter(StoredNames::isLongName).map(place::resolve).forEach(sources::add);
    // A duplicated folder may hold nothing but the payload.
    directory.places().forEach(at -> sources.add(at.resolve(original).resolve(LONG_NAME_FILE)));
    for (Place source : sources) {
      String text = readLongName(source);
      EntryName name = decrypted(directory, text);
      if (name != null && name.stored.equals(original)) {
        return name;
      }
    }
    if (inside.isEmpty()) {
      return null;
    }
    // One device's deletion has taken the name from an entry that another changed.
    String recorded =
        inside.stream().anyMatch(StoredNames::isLongName)
            ? null
            : among(recordedNames.in(directory), original);
    EntryName name = recorded == null ? null : decrypted(directory, recorded);
    return name == null ? EntryName.lost(original) : name.asLost();
  }

  /** Empty if there is none. */
  public String readLongName(Place file) throws IOException {
    try {
      return new String(storage.readClear(file, MAX_LONG_NAME_FILE), UTF_8);
    } catch (DamageException _) {
      return "";
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
      return "";
    }
  }

  /** Takes an encrypted name with its suffix, never shortened. Null unless it authenticates. */
  public @Nullable EntryName decrypted(Directory directory, String encrypted) {
    return decrypt(
        directory, encrypted.substring(0, Math.max(0, encrypted.length() - SUFFIX.length())));
  }

  private @Nullable EntryName decrypt(Directory directory, String encoded) {
    if (encoded.length() < SHORTEST || !BASE64.canDecode(encoded)) {
      return null;
    }
    try {
      String plain = cryptor.decryptFilename(BASE64, encoded, associatedData(directory));
      // In the one stored form that a lookup would compute.
      return isLegal(plain) ? of(plain, BASE64.encode(BASE64.decode(encoded)) + SUFFIX) : null;
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      return null;
    }
  }

  /** The one of these encrypted names that is stored under that name. */
  public @Nullable String among(Set<String> encrypted, String stored) {
    return encrypted.stream().filter(name -> storedFor(name).equals(stored)).findAny().orElse(null);
  }

  /** What an entry with this encrypted name is called in the vault. */
  public String storedFor(String encrypted) {
    return of("", encrypted).stored;
  }

  @SuppressWarnings("deprecation") // Format 8 prescribes SHA-1; the long name is authenticated.
  private EntryName of(String plain, String encrypted) {
    if (encrypted.length() <= storage.format.shorteningThreshold()) {
      return new EntryName(plain, encrypted, null);
    }
    byte[] hash = Hashing.sha1().hashString(encrypted, UTF_8).asBytes();
    return new EntryName(plain, BASE64.encode(hash) + SHORTENED_SUFFIX, encrypted);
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
