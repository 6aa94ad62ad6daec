package coffer.app.cloud;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Gauge;
import coffer.app.core.Services;
import coffer.app.core.Strings;
import coffer.app.internal.Form;
import coffer.app.password.SecretBuffer;
import coffer.fs.Meter;
import coffer.sgx.Password;
import coffer.sync.remote.Accounts;
import coffer.sync.remote.RcloneProcess;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.remote.RemoteFailure.Cause;
import coffer.sync.remote.RemoteName;
import coffer.vault.VaultException;
import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;
import org.jspecify.annotations.Nullable;

/** Signs in to a service through rclone, and finds a vault's folder there. Closing stops that. */
public final class AccountModel extends Form {
  /** A service to sign in to or, with a name, an account that rclone has already. */
  public record Service(@Nullable Provider provider, String name, boolean hasBuckets) {
    Service(Provider provider) {
      this(provider, "", provider == Provider.S3);
    }

    String label() {
      return provider != null ? provider.label() : Strings.get("cloud.known", name);
    }
  }

  /** What the folder there may hold. */
  public enum Expecting {
    NOTHING,
    A_VAULT,
    EITHER
  }

  private static final String TOP = "Coffer";
  private static final Pattern KEY_FILE =
      Pattern.compile("(?:(.*)/)?vault\\.(?:coffer|cryptomator)");

  public final ObservableList<Service> offered = FXCollections.observableArrayList();
  public final ObjectProperty<Service> service =
      new SimpleObjectProperty<>(new Service(Provider.DRIVE));
  public final StringProperty address = new SimpleStringProperty("");
  public final StringProperty user = new SimpleStringProperty("");
  public final SecretBuffer password = wiped(new SecretBuffer(), SecretBuffer::clear);
  public final StringProperty bucket = new SimpleStringProperty("");
  final StringProperty region = new SimpleStringProperty("");
  public final StringProperty folder = new SimpleStringProperty(TOP);

  /** The folders to choose from, if several vaults were found. */
  final ObservableList<String> vaults = FXCollections.observableArrayList();

  /** The page for signing in, while rclone waits for that. */
  final StringProperty link = new SimpleStringProperty("");

  private final Expecting expecting;
  private final Gauge gauge = new Gauge(services);
  private String suggested = TOP;
  // The accounts that this form has made, and that no vault uses.
  private final Set<String> unused = new HashSet<>();

  public AccountModel(Expecting expecting, Services services) {
    super(services);
    this.expecting = expecting;
    Stream.of(Provider.values()).forEach(provider -> offered.add(new Service(provider)));
    services
        .worker()
        .fetch(
            () -> call(Accounts::types),
            types ->
                types.forEach(
                    (name, type) ->
                        offered.add(new Service(null, name, type.equals(Provider.S3.type)))),
            progress::fail);
    service.subscribe(
        (_, now) -> {
          if (now.provider != null) { // What was typed for one service must not go to another.
            address.set("");
            user.set("");
            password.clear();
          }
          vaults.clear();
          progress.error.set("");
        });
  }

  /** Blocks. */
  public static boolean isPossible() {
    return RcloneProcess.find("rclone").isPresent();
  }

  /** Proposes a folder for a vault of this name, unless the user has typed one. */
  public void suggest(String name) {
    if (folder.get().equals(suggested)) {
      suggested = TOP + '/' + name;
      folder.set(suggested);
    }
  }

  /** Proposes the folder of a remote that is given by its name. */
  void startAt(RemoteName remote) {
    Matcher named = Pattern.compile("([^:,/]+):(.*)").matcher(remote.text());
    if (named.matches()) {
      String path = named.group(2);
      services
          .worker()
          .fetch(
              () -> call(Accounts::types),
              types -> {
                String type = types.getOrDefault(named.group(1), "");
                Stream.of(Provider.values())
                    .filter(
                        one ->
                            one.type.equals(type)
                                && (one != Provider.NEXTCLOUD
                                    || named.group(1).startsWith("nextcloud")))
                    .findFirst()
                    .map(Service::new)
                    .ifPresent(service::set);
                int slash = service.get().hasBuckets ? path.indexOf('/') : -1;
                bucket.set(path.substring(0, Math.max(0, slash)));
                folder.set(path.substring(slash + 1));
              },
              progress::fail);
    }
  }

  /** Gives the folder as {@code REMOTE:PATH}, once it has been seen to be as expected. */
  public void connect(Consumer<String> done) {
    progress.attempt(
        () -> {
          Service chosen = service.get();
          Map<String, String> answers = answers(chosen.provider);
          String top = chosen.hasBuckets ? required(bucket, Strings.get("cloud.bucket")) + '/' : "";
          String path = path(chosen);
          vaults.clear();
          change(
              () ->
                  call(
                      accounts -> {
                        String name =
                            chosen.provider == null
                                ? chosen.name
                                : add(accounts, chosen.provider, answers, top);
                        return folders(accounts, name + ':' + top, path).stream()
                            .map(found -> Map.entry(found, name + ':' + top + found))
                            .toList();
                      }),
              found -> {
                if (found.size() > 1) {
                  found.forEach(vault -> vaults.add(vault.getKey()));
                } else if (!gauge.isCancelled()) {
                  done.accept(found.getFirst().getValue());
                }
              },
              _ -> {});
        });
  }

  /** Lets the account of this {@code REMOTE:PATH} outlast the form. */
  public void keep(String remote) {
    unused.removeIf(name -> remote.startsWith(name + ':'));
  }

  @Override
  public void close() {
    super.close();
    gauge.cancel();
    signOut();
  }

  private void signOut() {
    List<String> names = List.copyOf(unused);
    unused.clear();
    services.run(
        () -> {
          try {
            for (String name : names) {
              new Accounts(() -> {}).remove(name);
            }
          } catch (IOException e) {
            throw VaultException.failed(Strings.get("cannot.rclone"), e);
          }
        },
        () -> {});
  }

  /** The folder itself if it is as expected, or the vaults right below it if one is wanted. */
  private List<String> folders(Accounts accounts, String account, String path)
      throws IOException, VaultException {
    Optional<List<String>> names = accounts.list(account + path, 1);
    if (names.isEmpty() && account.endsWith("/") && accounts.list(account, 1).isEmpty()) {
      throw new VaultException(Strings.get("cloud.noBucket"));
    }
    boolean empty = names.orElse(List.of()).isEmpty();
    boolean vault = names.orElse(List.of()).stream().anyMatch(KEY_FILE.asMatchPredicate());
    if (vault && expecting == Expecting.NOTHING) {
      throw new VaultException(Strings.get("cloud.hasVault", path));
    } else if (vault || (empty && expecting != Expecting.A_VAULT)) {
      return List.of(path);
    } else if (expecting != Expecting.A_VAULT) {
      throw new VaultException(Strings.get("cloud.notEmpty", path));
    }
    List<String> below = empty ? List.of() : accounts.list(account + path, 2).orElse(List.of());
    List<String> found =
        below.stream()
            .map(KEY_FILE::matcher)
            .filter(Matcher::matches)
            .map(file -> path + '/' + file.group(1))
            .distinct()
            .sorted()
            .toList();
    if (found.isEmpty()) {
      throw new VaultException(Strings.get("cloud.noVault", path));
    }
    return found;
  }

  /** Returns its name. An account that does not work is taken out again. */
  private String add(Accounts accounts, Provider provider, Map<String, String> answers, String top)
      throws IOException, VaultException {
    Set<String> taken = accounts.types().keySet();
    String base = provider.name().toLowerCase(Locale.ROOT);
    String name = base;
    for (int number = 2; taken.contains(name); number++) {
      name = base + number;
    }
    boolean works = false;
    try {
      if (provider.usesBrowser()) {
        signIn(accounts, name, provider);
      } else {
        accounts.add(name, provider.type, answers);
      }
      if (accounts.list(name + ':' + top, 1).isEmpty()) {
        throw new VaultException(Strings.get(top.isEmpty() ? "cloud.noService" : "cloud.noBucket"));
      }
      works = true;
    } finally {
      services.worker().onUi(() -> link.set(""));
      if (!works) {
        new Accounts(() -> {}).remove(name);
      }
    }
    // A wrong folder must not cost a second sign-in.
    Service known = new Service(null, name, provider == Provider.S3);
    services
        .worker()
        .onUi(
            () -> {
              password.clear();
              offered.add(known);
              service.set(known);
              unused.add(known.name);
              if (gauge.isCancelled()) {
                signOut();
              }
            });
    return name;
  }

  private void signIn(Accounts accounts, String name, Provider provider)
      throws IOException, VaultException {
    try {
      accounts.signIn(name, provider.type, page -> services.worker().onUi(() -> link.set(page)));
    } catch (RemoteFailure e) {
      if (String.valueOf(e.getMessage()).contains("address already in use")) {
        throw new VaultException(Strings.get("cloud.otherSignIn"));
      }
      if (Set.of(Cause.SIGN_IN, Cause.FORBIDDEN, Cause.OTHER).contains(e.why())) {
        throw new VaultException(Strings.get("cloud.declined", provider.label()));
      }
      throw e;
    }
  }

  private String path(Service chosen) throws VaultException {
    String path = CharMatcher.is('/').trimTrailingFrom(folder.get().strip());
    if (path.isEmpty() || path.chars().anyMatch(Character::isISOControl)) {
      throw new VaultException(Strings.get("cloud.missing", Strings.get("cloud.folder")));
    }
    // On an account of the user's own making, such as SFTP, a first slash has a meaning.
    return chosen.provider == null && !chosen.hasBuckets
        ? path
        : CharMatcher.is('/').trimLeadingFrom(path);
  }

  private Map<String, String> answers(@Nullable Provider provider) throws VaultException {
    if (provider == null || provider.usesBrowser()) {
      return Map.of();
    }
    String secret;
    try (Password typed = password.toPassword()) {
      secret = typed.chars().toString();
    }
    if (provider == Provider.S3) {
      String endpoint = address.get().strip();
      return Map.of(
          "provider",
          endpoint.isEmpty() ? "AWS" : "Other",
          "endpoint",
          endpoint,
          "region",
          region.get().strip(),
          "access_key_id",
          required(user, Strings.get("cloud.keyId")),
          "secret_access_key",
          secret.strip());
    }
    String url = required(address, Strings.get("cloud.address"));
    url = url.contains("://") ? url : "https://" + url;
    if (provider == Provider.NEXTCLOUD && !url.contains("/remote.php/")) {
      // People paste the address of the page that they are looking at.
      url =
          url.replaceFirst("/+((index\\.php|apps)(/.*)?)?$", "")
              + "/remote.php/dav/files/"
              + URLEncoder.encode(required(user, Strings.get("cloud.user")), UTF_8)
                  .replace("+", "%20");
    }
    return Map.of(
        "url",
        url,
        "vendor",
        provider == Provider.NEXTCLOUD ? "nextcloud" : "other",
        "user",
        user.get().strip(),
        "pass",
        secret);
  }

  private static String required(StringProperty field, String name) throws VaultException {
    if (field.get().isBlank()) {
      throw new VaultException(Strings.get("cloud.missing", name));
    }
    return field.get().strip();
  }

  private interface Call<T> {
    T run(Accounts accounts) throws IOException, VaultException;
  }

  private <T> T call(Call<T> call) throws VaultException {
    return gauge.follow(
        meter -> {
          try {
            return call.run(new Accounts(() -> meter.show(Meter.Reading.COUNTING)));
          } catch (RemoteFailure e) {
            throw new VaultException(
                switch (e.why()) {
                  case SIGN_IN, FORBIDDEN -> Strings.get("cloud.refused");
                  case OFFLINE -> Strings.get("cloud.unreachable");
                  case OTHER ->
                      Strings.get(
                          "cloud.failed",
                          e.detail().isEmpty() ? String.valueOf(e.getMessage()) : e.detail());
                  default -> String.valueOf(e.getMessage());
                });
          } catch (IOException e) {
            throw VaultException.failed(Strings.get("cannot.rclone"), e);
          }
        });
  }
}
