package coffer.benchmark;

import java.io.IOException;
import java.util.Optional;

/**
 * A file system that is measured, with its default settings. It works in a folder that holds {@code
 * vault}, {@code mnt}, {@code home} and the password file {@code pw}.
 */
interface Subject {
  String PASSWORD = "benchmark";

  /** Closing returns once the file system is gone, and fails if it had to be forced. */
  interface Mounted extends AutoCloseable {
    /** The process that serves it, unless the kernel does. */
    default Optional<ProcessHandle> server() throws IOException {
      return Optional.empty();
    }

    @Override
    void close() throws IOException;
  }

  /** Fails, with the reason, if this machine cannot run it. */
  String version(Shell shell) throws IOException;

  void create(Shell shell) throws IOException;

  Mounted mount(Shell shell) throws IOException;
}
