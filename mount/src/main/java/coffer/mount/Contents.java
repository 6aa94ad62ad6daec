package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.History;
import coffer.fs.Meter;
import coffer.fs.Name;
import coffer.internal.PlainNames;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** What an unlocked vault holds now, asked of its process, so that looking keeps no mount busy. */
public final class Contents {
  /**
   * A file or folder, by its path from the top of the vault.
   *
   * @param modified in microseconds since 1970; zero if it cannot be read
   */
  public record Item(String path, boolean folder, long size, long modified) {}

  record Items(List<Item> all) {}

  record ContentsJob(String path, String words) implements Job<Items> {
    ContentsJob {
      Objects.requireNonNull(path);
      Objects.requireNonNull(words);
    }

    @Override
    public Traits<Items> traits() {
      return new Traits<>(
          Items.class, vault -> Messages.get("cannot.list", vault), /* writes= */ false);
    }

    @Override
    public Items run(CryptoFileSystem fs, Meter meter) throws IOException {
      Search search = new Search(fs, words, meter);
      search.enter(fs.root(), "", Splitter.on('/').omitEmptyStrings().splitToList(path));
      return new Items(search.found);
    }
  }

  record ConflictSearchJob() implements Job<Job.Done> {
    @Override
    public Traits<Done> traits() {
      return new Traits<>(
          Done.class, vault -> Messages.get("cannot.search", vault), /* writes= */ false);
    }

    @Override
    public Done run(CryptoFileSystem fs, Meter meter) {
      fs.prepareToServe();
      return new Done();
    }
  }

  private static final class Search {
    final List<Item> found = new ArrayList<>();
    private final CryptoFileSystem fs;
    private final boolean deep;
    private final Predicate<String> wanted;
    private final Meter meter;

    Search(CryptoFileSystem fs, String words, Meter meter) {
      this.fs = fs;
      this.meter = meter;
      deep = !words.isBlank();
      wanted = matching(words);
    }

    void enter(coffer.fs.Node folder, String path, List<String> rest) throws IOException {
      if (rest.isEmpty()) {
        list(folder, path, 0);
      } else if (fs.namespace().lookup(folder, rest.getFirst()) instanceof Found next) {
        try {
          if (next.attributes().isDirectory()) {
            enter(next.node(), path + '/' + rest.getFirst(), rest.subList(1, rest.size()));
          }
        } finally {
          fs.forget(next.node().id(), 1);
        }
      }
    }

    private void list(coffer.fs.Node folder, String path, int depth) throws IOException {
      for (Name name : fs.namespace().list(folder)) {
        meter.show(Meter.Reading.COUNTING);
        String below = path + '/' + name.plain();
        boolean matches = wanted.test(name.plain());
        try {
          if (fs.namespace().lookup(folder, name) instanceof Found entry) {
            try {
              Stat stat = entry.attributes();
              if (matches) {
                found.add(
                    new Item(
                        below, stat.isDirectory(), stat.size(), History.micros(stat.modified())));
                matches = false;
              }
              if (deep && stat.isDirectory() && depth < CryptoFileSystem.MAX_DEPTH) {
                list(entry.node(), below, depth + 1);
              }
            } finally {
              fs.forget(entry.node().id(), 1);
            }
          }
        } catch (DamageException _) {
          if (matches) { // It is what someone most wants to find in the history.
            found.add(new Item(below, false, 0, 0));
          }
        }
      }
    }
  }

  private final DeviceHome home;
  private final Path folder;
  private final PasswordSource password;

  public Contents(DeviceHome home, Path vault, PasswordSource password) {
    this.home = home;
    this.folder = vault;
    this.password = password;
  }

  /** Passes a text that has each of the words, in any case and spelling. */
  public static Predicate<String> matching(String words) {
    List<String> wanted = Splitter.on(' ').omitEmptyStrings().splitToList(PlainNames.folded(words));
    return text -> wanted.isEmpty() || wanted.stream().allMatch(PlainNames.folded(text)::contains);
  }

  /** A folder's entries or, given words, all below it whose names have them. None if it is gone. */
  public List<Item> list(String path, String words, Meter meter) throws VaultException {
    return Jobs.run(Vault.at(folder, home), home, new ContentsJob(path, words), password, meter)
        .all;
  }

  /** Starts a search of every folder. What it finds comes as warnings in the vault's status. */
  public void searchForConflicts() throws VaultException {
    var _ = Jobs.run(Vault.at(folder, home), home, new ConflictSearchJob(), password, _ -> {});
  }
}
