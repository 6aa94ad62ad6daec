package coffer.cli;

import coffer.sgx.internal.Signatures;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import coffer.witness.Http;
import coffer.witness.Wire;
import coffer.witness.server.Limits;
import coffer.witness.server.Tls;
import coffer.witness.server.WitnessKey;
import coffer.witness.server.WitnessServer;
import coffer.witness.store.EtcdStore;
import coffer.witness.store.SqliteStore;
import coffer.witness.store.Store;
import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    description = {
      "Run a witness, until it is stopped.",
      "Makes its key file if there is none, and prints the public key once it listens."
    },
    footer = "%nExample:%n  coffer witness serve --data /var/lib/coffer-witness")
final class WitnessServeCommand implements Callable<Integer> {
  private static final int PORT = 7340;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Where to listen. The default is 127.0.0.1:" + PORT + ".")
  private String listen = "127.0.0.1";

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "Keep the state in SQLite in DIR. The default is in Coffer's data folder.")
  private @Nullable Path data;

  @Option(
      names = "--etcd",
      paramLabel = "URL",
      split = ",",
      description = "Keep the state in this etcd cluster instead. Needs --key-file.")
  private List<String> etcd = new ArrayList<>();

  @Option(
      names = "--key-file",
      paramLabel = "FILE",
      description = "The witness's key, the same on every server. The default is DIR/key.")
  private @Nullable Path keyFile;

  @Option(names = "--tls-cert", paramLabel = "FILE", description = "A certificate chain, in PEM.")
  private @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "FILE", description = "Its private key, in PEM.")
  private @Nullable Path certificateKey;

  @Option(
      names = "--invite-file",
      paramLabel = "FILE",
      description = "Take a new vault only if it shows one of the lines of FILE.")
  private @Nullable Path inviteFile;

  @Option(
      names = "--max-vaults",
      paramLabel = "N",
      description = "Take no more vaults than this. The default is " + Limits.VAULTS + ".")
  private long maxVaults = Limits.VAULTS;

  @Option(
      names = "--max-rate",
      paramLabel = "N",
      description = "Requests a second from one address. The default is " + Limits.RATE + ".")
  private int maxRate = Limits.RATE;

  @Override
  public Integer call() throws VaultException, InterruptedException {
    if (!etcd.isEmpty() && (data != null || keyFile == null)) {
      throw Coffer.misuse("With --etcd, give --key-file and no --data.");
    }
    if (maxVaults < 0 || maxRate < 1) {
      throw Coffer.misuse("Give --max-vaults of 0 or more, and --max-rate of 1 or more.");
    }
    InetSocketAddress address = address();
    SSLContext tls = tls();
    Set<String> invitations = inviteFile == null ? null : Set.copyOf(Lines.of(inviteFile));
    Limits limits =
        new Limits(maxVaults, Wire.MAX_MEMBERS, maxRate, Limits.VAULT_RATE, invitations);
    Path folder = data != null ? data : DeviceHome.fromEnvironment().data().resolve("witness");
    Path file = keyFile != null ? keyFile : folder.resolve("key");
    try (Store store = open(folder)) {
      WitnessKey key = key(file, store);
      WitnessServer server = listen(address, tls, key, store, limits);
      Coffer.say("Listening on " + server.url());
      if (!address.getAddress().isLoopbackAddress()) {
        warn(tls == null, "tokens can be overheard. Add --tls-cert and --tls-key, or a proxy");
        warn(invitations == null, "anyone may register a vault. Limit that with --invite-file");
      }
      System.out.println(key.publicKey());
      server.join();
    } catch (IOException e) {
      String where = etcd.isEmpty() ? "in " + folder : "in etcd";
      throw new VaultException(
          "Cannot keep the witness's state %s: %s. Mend that, and start it again."
              .formatted(where, e.getMessage()));
    }
    return ExitCode.DONE;
  }

  private static void warn(boolean holds, String problem) {
    if (holds) {
      Coffer.say("Warning: " + problem + ".");
    }
  }

  private InetSocketAddress address() throws VaultException {
    try {
      HostAndPort given = HostAndPort.fromString(listen).withDefaultPort(PORT);
      var address = new InetSocketAddress(given.getHost(), given.getPort());
      if (!given.getHost().isEmpty() && !address.isUnresolved() && !listen.matches("\\d+")) {
        return address;
      }
    } catch (IllegalArgumentException _) {
      // As below.
    }
    throw Coffer.misuse(
        "%s is no address of this computer. Give --listen as 127.0.0.1:%d, or 0.0.0.0:%d for all."
            .formatted(listen, PORT, PORT));
  }

  private @Nullable SSLContext tls() throws VaultException {
    if (certificate == null && certificateKey == null) {
      return null;
    }
    if (certificate == null || certificateKey == null) {
      throw Coffer.misuse("Give both --tls-cert and --tls-key, or neither.");
    }
    try {
      return Tls.read(certificate, certificateKey);
    } catch (GeneralSecurityException e) {
      throw new VaultException(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw VaultException.cannot("read " + certificate + " or " + certificateKey, e);
    }
  }

  private Store open(Path folder) throws VaultException, IOException {
    if (!etcd.isEmpty()) {
      try {
        System.setProperty("http.maxConnections", "64"); // Java keeps only five open otherwise.
        return new EtcdStore(etcd.stream().map(Http::normalize).toList());
      } catch (IllegalArgumentException _) {
        throw Coffer.misuse("Give --etcd as http://HOST:2379, with commas between several.");
      }
    }
    try {
      SafeFiles.createPrivateDirectories(SafeFiles.canonical(folder));
    } catch (IOException e) {
      throw VaultException.cannot("make " + folder, e);
    }
    return new SqliteStore(folder.resolve("witness.db"));
  }

  private static WitnessKey key(Path file, Store store) throws VaultException, IOException {
    String elsewhere =
        "This state belongs to a witness whose key is not in "
            + file
            + ". Copy its key file there, from another of its servers or from a backup.";
    boolean isNew = Files.notExists(file);
    if (isNew && WitnessServer.ownerOf(store) != null) {
      throw new VaultException(elsewhere);
    }
    WitnessKey key;
    try {
      if (isNew) {
        WitnessKey.create(file);
        Coffer.say("Made a new key in " + file + ". Back it up, and keep it secret.");
      }
      key = WitnessKey.read(file);
    } catch (IOException e) {
      throw VaultException.cannot((isNew ? "make " : "read ") + file, e);
    }
    if (!WitnessServer.claim(store, key)) {
      throw new VaultException(elsewhere);
    }
    return key;
  }

  private WitnessServer listen(
      InetSocketAddress at, @Nullable SSLContext tls, WitnessKey key, Store store, Limits limits)
      throws VaultException {
    try {
      return new WitnessServer(
          at, tls, key, store, limits, Signatures::verify, InstantSource.system(), Coffer::say);
    } catch (IOException e) {
      throw new VaultException(
          "Cannot listen on %s:%d: %s. Choose another address with --listen."
              .formatted(at.getHostString(), at.getPort(), e.getMessage()));
    }
  }
}
