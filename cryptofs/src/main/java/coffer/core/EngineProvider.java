package coffer.core;

import coffer.core.store.Directories;
import coffer.core.store.Storage;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Format;
import coffer.fs.LocalState;
import coffer.fs.Provider;
import coffer.posix.Descriptor;
import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Named in {@code META-INF/services}, where {@link Provider} finds it. */
public final class EngineProvider extends Provider {
  @Override
  protected void initialize(Path vault, Format format) throws IOException {
    try (Descriptor folder = Descriptor.openDirectory(vault)) {
      Storage storage = new Storage(folder, format);
      new Directories(storage).createRoot();
      storage.structure.sync();
    }
  }

  @Override
  protected CryptoFileSystem open(
      Path vault,
      Format format,
      LocalState local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    Closer parts = Closer.create();
    parts.register(format.cryptor()::destroy);
    parts.register(local);
    try {
      Descriptor folder = parts.register(Descriptor.openDirectory(vault));
      return new Engine(parts, vault, folder, format, (DeviceState) local, readOnly, report);
    } catch (IOException | RuntimeException e) {
      try (parts) {
        throw e;
      }
    }
  }

  @Override
  protected LocalState toRead(Path path) {
    return new DeviceState(path, null);
  }

  @Override
  protected @Nullable LocalState toWrite(Path path) throws IOException {
    return DeviceState.lock(path);
  }
}
