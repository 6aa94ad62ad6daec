package coffer.fs;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How the static methods of this package reach the code behind them, which depends on this package.
 * It is not for programs to call or to implement.
 */
public abstract class Provider {
  private static final Supplier<Provider> INSTALLED =
      Suppliers.memoize(
          () ->
              ServiceLoader.load(Provider.class, Provider.class.getClassLoader())
                  .findFirst()
                  .orElseThrow());

  protected Provider() {}

  static Provider installed() {
    return INSTALLED.get();
  }

  protected abstract void initialize(Path vault, Format format) throws IOException;

  protected abstract CryptoFileSystem open(
      Path vault,
      Format format,
      LocalState local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException;

  protected abstract LocalState toRead(Path path);

  protected abstract @Nullable LocalState toWrite(Path path) throws IOException;
}
