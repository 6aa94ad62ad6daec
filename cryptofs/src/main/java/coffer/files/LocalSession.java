package coffer.files;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Evidence;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.History.Refusal;
import coffer.fs.Name;
import coffer.fs.Run;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.TextCipher;
import coffer.fs.Verifier;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.EnclaveException;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.io.Closer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A session in the process that has the keys. */
public final class LocalSession implements Session {
  private interface Work<T> {
    T run() throws IOException, VaultException;
  }

  private interface Step {
    void run() throws IOException, VaultException;
  }

  private static final int ATTEMPTS = 3;

  private final CryptoFileSystem fs;
  private final boolean writable;
  private final Reports reports;
  private final Runnable pulse;
  private final Saver saver;
  private final Set<String> opened = new LinkedHashSet<>();
  private final Closer parts = Closer.create();
  private final Map<Moment, CryptoFileSystem> moments = new HashMap<>();
  private boolean hasLearned;

  /**
   * @param reports what the vault was unlocked with
   * @param pulse runs often during long work, and may throw to end it
   * @param afterwards closed with this session, and last
   */
  public LocalSession(
      CryptoFileSystem fs,
      boolean writable,
      Reports reports,
      Runnable pulse,
      Closeable afterwards) {
    this.fs = fs;
    this.writable = writable;
    this.reports = reports;
    this.pulse = pulse;
    parts.register(afterwards);
    saver = parts.register(new Saver(fs));
    moments.put(Moment.NOW, fs);
  }

  @Override
  public @Nullable Entry find(Moment moment, String path, boolean follow) throws VaultException {
    return get(
            "read",
            path,
            () -> {
              try (Route route = route(moment, path, follow)) {
                return route.found() instanceof Found found
                    ? Optional.of(Entry.of(route.path(), found))
                    : Optional.<Entry>empty();
              }
            })
        .orElse(null);
  }

  @Override
  public Listing list(Moment moment, String path) throws VaultException {
    return get(
        "list",
        path,
        () -> {
          try (Route route = route(moment, path, true)) {
            return list(route);
          }
        });
  }

  @Override
  public void read(Moment moment, String path, Sink sink) throws VaultException {
    run(
        "read",
        path,
        () -> {
          try (Closer held = Closer.create()) {
            FileHandle file = open(moment, path, held);
            if (!writable && moment.equals(Moment.NOW)) {
              opened.add(path);
            }
            for (long at = 0, count = FileHandle.MAX_READ;
                count == FileHandle.MAX_READ;
                at += count) {
              ByteBuffer part = file.read(at, FileHandle.MAX_READ);
              count = part.remaining();
              sink.take(part);
            }
          }
        });
  }

  @Override
  public List<Alert> alerts() throws VaultException {
    return get("read", "the vault", this::alertsAtOnce);
  }

  /**
   * For after closing: the files that it has opened, if it has seen, without the right to write,
   * what this device should remember.
   */
  public Optional<Set<String>> learned() {
    return hasLearned ? Optional.of(opened) : Optional.empty();
  }

  /** Opens those files again, so that this device refuses any older version from now on. */
  public void remember(Set<String> paths) {
    for (String path : paths) {
      try (Closer held = Closer.create()) {
        var _ = open(Moment.NOW, path, held).read(0, 1);
      } catch (IOException | VaultException _) {
        // It has changed since, and whoever reads it next is told.
      }
    }
  }

  @Override
  public List<SharedHistory.Snapshot> snapshots() throws VaultException {
    return get("list", "the snapshots", () -> history().snapshots(pulse));
  }

  @Override
  public boolean write(String path, int mode, boolean replace, Source source)
      throws VaultException {
    return get("write", path, () -> saver.write(path, mode, replace, source));
  }

  @Override
  public void makeFolder(String path, int mode) throws VaultException {
    run("make the folder", path, () -> saver.makeFolder(path, mode));
  }

  @Override
  public void makeLink(String path, String target) throws VaultException {
    run("make the link", path, () -> saver.makeLink(path, target));
  }

  @Override
  public void removeAnyLink(String path) throws VaultException {
    run("replace the link", path, () -> saver.removeAnyLink(path));
  }

  @Override
  public String draftFolder() throws VaultException {
    return get("write in", "the vault", saver::draftFolder);
  }

  @Override
  public void publish(String draft, String path) throws VaultException {
    run("make the folder", path, () -> saver.publish(draft, path));
  }

  @Override
  public void commit() throws VaultException {
    run("save the changes to", "the vault", fs::flush);
  }

  @Override
  public Standing standing() {
    return Evidence.of(fs)
        .map(evidence -> new Signer(evidence).standing(writable))
        .orElseGet(() -> new Standing(writable, "", "", List.of()));
  }

  @Override
  public String encrypt(String text) {
    return TextCipher.of(fs).encrypt(text);
  }

  @Override
  public @Nullable String decrypt(String encrypted) {
    return TextCipher.of(fs).decrypt(encrypted).orElse(null);
  }

  @Override
  public void record(Run run) throws VaultException {
    run("add to", "the audit trail", () -> Signer.of(fs).evidence().record(run));
  }

  @Override
  public boolean hasBuild(String deviceId, String hash) throws VaultException {
    return get("read", "the audit trail", () -> Signer.of(fs).hasBuild(deviceId, hash));
  }

  @Override
  public String signStatement(String statement) throws VaultException {
    if (!standing().writable()) {
      throw new VaultException("Cannot sign the record: this device may only read the vault.");
    }
    return get("sign", "the record", () -> Signer.of(fs).signStatement(statement));
  }

  @Override
  public void close() throws VaultException {
    hasLearned = !writable && fs.verifier().filter(Verifier::hasLearned).isPresent();
    try {
      parts.close();
    } catch (IOException e) {
      throw VaultException.cannot("write the last changes to the vault", e);
    }
  }

  /** A mount gives sync time to explain a difference. A command has ended by then. */
  private List<Alert> alertsAtOnce() throws IOException {
    Set<Alert> all = new LinkedHashSet<>(fs.alerts());
    if (fs.verifier().orElse(null) instanceof Verifier verifier) {
      all.addAll(verifier.alertsAtOnce());
    }
    return List.copyOf(all);
  }

  private SharedHistory history() throws Refusal {
    return SharedHistory.of(fs).orElseThrow(SharedHistory::noJournal);
  }

  /** A mount raises an alert for a file that has been taken away. Here that is the failure. */
  private Route route(Moment moment, String path, boolean follow)
      throws IOException, VaultException {
    CryptoFileSystem then = moments.get(moment);
    if (then == null) {
      then = parts.register(history().view(moment));
      moments.put(moment, then);
    }
    Route route = Route.find(then, path, follow);
    if (route.found() == null && moment.equals(Moment.NOW)) {
      route.close();
      for (Alert alert : alertsAtOnce()) {
        if ((alert.kind() == Alert.Kind.MISSING || alert.kind() == Alert.Kind.PENDING)
            && alert.path().equals(route.path())) {
          throw new VaultException(Reason.DAMAGED, Tree.describe(alert));
        }
      }
    }
    return route;
  }

  /** Looks again, as the kernel would, if sync replaces the file just then. */
  private FileHandle open(Moment moment, String path, Closer held)
      throws IOException, VaultException {
    for (int attempt = 1; ; attempt++) {
      Found found = held.register(route(moment, path, true)).require();
      if (!found.attributes().isRegular()) {
        throw new PosixException(found.attributes().isDirectory() ? Errno.EISDIR : Errno.ENXIO);
      }
      try {
        return held.register(found.node().open(false, false));
      } catch (PosixException e) {
        if (e.errno() != Errno.ESTALE || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private Listing list(Route route) throws IOException {
    Found folder = route.require();
    if (!folder.attributes().isDirectory()) {
      throw new PosixException(Errno.ENOTDIR);
    }
    List<Entry> entries = new ArrayList<>();
    List<String> damage = new ArrayList<>();
    List<Name> names;
    try (var _ =
        reports.listen(e -> damage.add(describe(route.path() + " has " + e.storedPath(), e)))) {
      names = route.fs.namespace().list(folder.node());
    }
    for (Name name : names) {
      pulse.run();
      String path = Entry.join(route.path(), name.plain());
      try {
        if (route.fs.namespace().lookup(folder.node(), name) instanceof Found found) {
          try {
            entries.add(Entry.of(path, found));
          } finally {
            route.fs.forget(found.node().id(), 1);
          }
        }
      } catch (DamageException e) {
        reports.accept(e);
        damage.add(describe(path, e));
      }
    }
    entries.sort(Comparator.comparing(Entry::path));
    return new Listing(entries, damage);
  }

  private void run(String verb, String what, Step step) throws VaultException {
    var _ =
        get(
            verb,
            what,
            () -> {
              step.run();
              return true;
            });
  }

  private <T> T get(String verb, String what, Work<T> work) throws VaultException {
    String action = verb + " " + what;
    try {
      return work.run();
    } catch (Refusal e) {
      throw new VaultException(String.valueOf(e.getMessage()));
    } catch (DamageException e) {
      reports.accept(e);
      throw new VaultException(Reason.DAMAGED, describe(what, e));
    } catch (PosixException e) {
      throw explain(action, e);
    } catch (IOException e) {
      throw VaultException.cannot(action, e);
    } catch (EnclaveException e) {
      throw new VaultException(
          "Cannot " + action + ": the enclave failed (" + e.status() + "). See `coffer status`.");
    }
  }

  private VaultException explain(String action, PosixException failure) {
    String cannot = "Cannot " + action + ": ";
    if (failure.errno() == Errno.ENOENT) {
      return new VaultException(cannot + Tree.NOT_THERE);
    }
    if (failure.errno() == Errno.EISDIR) {
      return new VaultException(
          cannot + "it is a folder. Give a file's path; `coffer ls` shows them.");
    }
    if (failure.errno() == Errno.ENOTDIR) {
      return new VaultException(
          cannot
              + "a file is where a folder would have to be. `coffer ls` shows what the vault has.");
    }
    if (failure.errno() == Errno.EILSEQ) {
      return new VaultException(
          cannot + "a Cryptomator vault takes only names in UTF-8. Rename it.");
    }
    if (WriteRefusal.behind(failure, fs).orElse(null) instanceof WriteRefusal refusal) {
      Alert alert = refusal.alert();
      return new VaultException(refusal.reason(), cannot + alert.problem() + ". " + alert.advice());
    }
    return VaultException.cannot(action, failure);
  }

  private static String describe(String what, DamageException damage) {
    String problem = what + ": " + damage.getMessage();
    return problem.endsWith(".")
        ? problem
        : problem + ". Let the vault finish syncing; then `coffer check` gives the way out.";
  }
}
