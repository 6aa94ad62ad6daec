package coffer.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.vault.SafeFiles;
import coffer.vault.SavedText;
import coffer.vault.VaultException;
import com.google.common.io.Resources;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A named query, which holds if it returns no row. */
public record Invariant(String name, String sql) {
  public static final int MAX_ROWS = 10_000;

  private static final List<String> SHIPPED = List.of("lost", "stale", "resurrected");
  private static final String SUFFIX = ".sql";
  private static final int MAX_SIZE = 1 << 20;

  /**
   * What running one came to. Programs depend on it, as JSON.
   *
   * @param rows those that break it, up to {@link #MAX_ROWS}
   * @param error why it could not be run to its end
   */
  public record Outcome(
      String name,
      boolean holds,
      List<String> columns,
      List<List<@Nullable Object>> rows,
      @Nullable String error) {}

  /** Coffer's own, and then one for each {@code NAME.sql} in a folder that need not exist. */
  public static List<Invariant> all(Path folder) throws VaultException {
    List<Invariant> all = new ArrayList<>();
    Path reading = folder;
    try {
      for (String name : SHIPPED) {
        var text = Resources.getResource(Invariant.class, name + SUFFIX);
        all.add(new Invariant(name, Resources.toString(text, UTF_8)));
      }
      for (Path file : SafeFiles.list(folder)) {
        String name = String.valueOf(file.getFileName());
        if (name.endsWith(SUFFIX) && !name.startsWith(".")) {
          reading = file;
          all.add(read(name.substring(0, name.length() - SUFFIX.length()), file));
        }
      }
    } catch (IOException e) {
      throw VaultException.cannot("read " + reading, e);
    }
    return all;
  }

  public Outcome check(Database database) {
    List<String> columns = new ArrayList<>();
    List<List<@Nullable Object>> rows = new ArrayList<>();
    try {
      database.query(
          sql,
          new Database.Sink() {
            @Override
            public void columns(List<String> names) {
              columns.addAll(names);
            }

            @Override
            public boolean row(List<@Nullable Object> values) {
              rows.add(values);
              return rows.size() < MAX_ROWS;
            }
          });
      return new Outcome(name, rows.isEmpty(), columns, rows, null);
    } catch (VaultException e) {
      return new Outcome(name, false, columns, rows, e.getMessage());
    }
  }

  private static Invariant read(String name, Path file) throws IOException, VaultException {
    if (SHIPPED.contains(name)) {
      throw new VaultException(file + " has the name of one of Coffer's invariants. Rename it.");
    }
    if (!Files.isRegularFile(file) || Files.size(file) > MAX_SIZE) {
      throw new VaultException(file + " is not a file of up to 1 MiB. Move it elsewhere.");
    }
    try {
      return new Invariant(name, SavedText.decode(Files.readAllBytes(file)));
    } catch (CharacterCodingException _) {
      throw new VaultException(file + SavedText.ADVICE);
    }
  }
}
