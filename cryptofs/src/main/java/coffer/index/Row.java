package coffer.index;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One row of a result. Columns count from zero, and one of another type is damage. */
public final class Row {
  /** Makes a value of a row. */
  public interface Reader<T> {
    T read(Row row) throws IOException;
  }

  private final @Nullable Object[] values;

  Row(@Nullable Object[] values) {
    this.values = values;
  }

  public long number(int column) throws DamagedIndex {
    return as(Number.class, column).longValue();
  }

  public String text(int column) throws DamagedIndex {
    return as(String.class, column);
  }

  public byte[] bytes(int column) throws DamagedIndex {
    return as(byte[].class, column);
  }

  private <T> T as(Class<T> type, int column) throws DamagedIndex {
    if (!type.isInstance(values[column])) {
      throw new DamagedIndex(null);
    }
    return type.cast(values[column]);
  }
}
