package coffer.fs;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.NameBytes;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The {@code user.*} attributes of a file or directory. It never changes. */
public final class ExtendedAttributes {
  public static final String PREFIX = "user.";

  /** For all of one file's names and values, with three bytes for each. */
  public static final int MAX_BYTES = 16 << 10;

  public static final ExtendedAttributes NONE = new ExtendedAttributes(new TreeMap<>());

  private static final int MAX_NAME_BYTES = 255;
  private static final int LENGTHS = 3;

  private final SortedMap<String, byte[]> values;

  private ExtendedAttributes(SortedMap<String, byte[]> values) {
    this.values = values;
  }

  /** The reverse of {@link #toBytes}. Empty if they are malformed. */
  public static Optional<ExtendedAttributes> parse(ByteBuffer bytes) {
    if (bytes.remaining() > MAX_BYTES) {
      return Optional.empty();
    }
    SortedMap<String, byte[]> values = new TreeMap<>();
    try {
      while (bytes.hasRemaining()) {
        byte[] name = new byte[Byte.toUnsignedInt(bytes.get())];
        byte[] value = new byte[Short.toUnsignedInt(bytes.get(name).getShort())];
        bytes.get(value);
        values.put(NameBytes.decode(name), value);
      }
    } catch (BufferUnderflowException _) {
      return Optional.empty();
    }
    return Optional.of(new ExtendedAttributes(values))
        .filter(_ -> values.keySet().stream().allMatch(ExtendedAttributes::isName));
  }

  public boolean isEmpty() {
    return values.isEmpty();
  }

  /** As {@link NameBytes} has them. */
  public SortedSet<String> names() {
    return Collections.unmodifiableSortedSet(new TreeSet<>(values.keySet()));
  }

  public byte @Nullable [] get(String name) {
    return values.get(name) instanceof byte[] value ? value.clone() : null;
  }

  /** Fails with EOPNOTSUPP for another kind of name, and with ENOSPC past {@link #MAX_BYTES}. */
  public ExtendedAttributes with(String name, byte[] value) throws PosixException {
    if (!isName(name)) {
      throw new PosixException(name.startsWith(PREFIX) ? Errno.EINVAL : Errno.EOPNOTSUPP);
    }
    ExtendedAttributes more = new ExtendedAttributes(new TreeMap<>(values));
    more.values.put(name, value.clone());
    if (more.size() > MAX_BYTES) {
      throw new PosixException(Errno.ENOSPC);
    }
    return more;
  }

  public ExtendedAttributes without(String name) {
    ExtendedAttributes fewer = new ExtendedAttributes(new TreeMap<>(values));
    fewer.values.remove(name);
    return fewer;
  }

  /** As docs/journal-format.md has them. */
  public byte[] toBytes() {
    ByteBuffer out = ByteBuffer.allocate(size());
    values.forEach(
        (name, value) -> {
          byte[] bytes = NameBytes.encode(name);
          out.put((byte) bytes.length).put(bytes).putShort((short) value.length).put(value);
        });
    return out.array();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ExtendedAttributes them && Arrays.equals(toBytes(), them.toBytes());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(toBytes());
  }

  private int size() {
    return values.entrySet().stream()
        .mapToInt(one -> LENGTHS + NameBytes.encode(one.getKey()).length + one.getValue().length)
        .sum();
  }

  private static boolean isName(String name) {
    return name.startsWith(PREFIX)
        && name.length() > PREFIX.length()
        && name.indexOf('\0') < 0
        && NameBytes.encode(name).length <= MAX_NAME_BYTES;
  }
}
