package coffer.app.desktop;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.app.core.Folders;
import coffer.app.core.PasswordStore;
import coffer.app.core.Strings;
import coffer.sgx.Password;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.freedesktop.dbus.DBusPath;
import org.freedesktop.dbus.types.Variant;

/** Passwords in the desktop's Secret Service, such as GNOME Keyring, KWallet or KeePassXC. */
public final class Keyring implements PasswordStore {
  private static final String NAME = "org.freedesktop.secrets";
  private static final String TYPE = "org.freedesktop.Secret.";
  private static final String NONE = "/";

  private interface Exchange<T> {
    T run() throws IOException, VaultException;
  }

  private final Bus bus;
  private final Bus.Remote service;
  private final Path device;

  /** A sealed vault has a password for each device, so entries name the device's folder too. */
  public Keyring(Bus bus, Path device) {
    this.bus = bus;
    this.device = device;
    service = object("/org/freedesktop/secrets", "Service");
  }

  @Override
  public boolean isAvailable() {
    return bus.offers(NAME);
  }

  @Override
  public Optional<Password> find(Path vault) throws VaultException {
    return explained(
        () -> {
          List<Object> items = items(vault);
          if (items.isEmpty()) {
            return Optional.empty();
          }
          Object session = openSession();
          byte[] bytes = {};
          try {
            Object secret = object(items.getFirst(), "Item").call("GetSecret", "o", session)[0];
            bytes = bytes(Bus.list(secret).get(2));
            return Optional.of(Password.decode(ByteBuffer.wrap(bytes), UTF_8));
          } finally {
            Arrays.fill(bytes, (byte) 0);
            close(session);
          }
        });
  }

  @Override
  public void save(Path vault, Password password) throws VaultException {
    Map<String, Variant<?>> properties =
        Map.of(
            TYPE + "Item.Label", new Variant<>(Strings.get("keyring.label", Folders.nameOf(vault))),
            TYPE + "Item.Attributes", new Variant<>(attributes(vault), "a{ss}"));
    explained(
        () -> {
          Object collection = defaultCollection();
          unlock(List.of(collection));
          Object session = openSession();
          byte[] bytes = password.toUtf8();
          try {
            Object[] secret = {session, new byte[0], bytes, "text/plain"};
            return prompt(
                object(collection, "Collection")
                    .call("CreateItem", "a{sv}(oayays)b", properties, secret, true)[1]);
          } finally {
            Arrays.fill(bytes, (byte) 0);
            close(session);
          }
        });
  }

  @Override
  public void forget(Path vault) throws VaultException {
    explained(
        () -> {
          for (Object item : items(vault)) {
            prompt(object(item, "Item").call("Delete", "")[0]);
          }
          return true;
        });
  }

  private Map<String, String> attributes(Path vault) {
    return Map.of("application", "coffer", "vault", vault.toString(), "device", device.toString());
  }

  /** The vault's entries, unlocked. */
  private List<Object> items(Path vault) throws IOException, VaultException {
    Object[] found = service.call("SearchItems", "a{ss}", attributes(vault));
    List<Object> locked = Bus.list(found[1]);
    if (!locked.isEmpty()) {
      unlock(locked);
    }
    return Stream.concat(Bus.list(found[0]).stream(), locked.stream()).toList();
  }

  private Object defaultCollection() throws IOException, VaultException {
    Object collection = service.call("ReadAlias", "s", "default")[0];
    if (!pathOf(collection).equals(NONE)) {
      return collection;
    }
    Map<String, Variant<?>> label =
        Map.of(TYPE + "Collection.Label", new Variant<>(Strings.get("keyring.default")));
    Object[] made = service.call("CreateCollection", "a{sv}s", label, "default");
    return prompt(made[1]).orElse(made[0]);
  }

  private void unlock(List<Object> objects) throws IOException, VaultException {
    prompt(service.call("Unlock", "ao", objects)[1]);
  }

  /** Has the keyring ask the user, if it wants to, and waits for its result. */
  private Optional<Object> prompt(Object prompt) throws IOException, VaultException {
    String path = pathOf(prompt);
    if (path.equals(NONE)) {
      return Optional.empty();
    }
    BlockingQueue<List<Object>> answers = new LinkedBlockingQueue<>();
    Runnable stop =
        bus.on(
            TYPE + "Prompt",
            "Completed",
            signal -> {
              if (signal.path().equals(path)) {
                answers.add(signal.arguments());
              }
            });
    try {
      object(prompt, "Prompt").call("Prompt", "s", "");
      List<Object> answer = answers.poll(5, TimeUnit.MINUTES);
      if (answer != null && !(Boolean) answer.getFirst()) {
        return Optional.of(Bus.unwrap(answer.get(1)));
      }
    } catch (InterruptedException _) {
      // Cancelled in the app. Its prompt stays: some keyrings crash when one is withdrawn.
    } finally {
      stop.run();
    }
    throw new VaultException(Strings.get("keyring.locked"));
  }

  private Object openSession() throws IOException {
    return service.call("OpenSession", "sv", "plain", new Variant<>(""))[1];
  }

  private void close(Object session) throws IOException {
    object(session, "Session").call("Close", "");
  }

  private Bus.Remote object(Object path, String type) {
    return bus.remote(NAME, pathOf(path), TYPE + type);
  }

  private static String pathOf(Object path) {
    return path instanceof DBusPath object ? object.getPath() : path.toString();
  }

  private static byte[] bytes(Object value) {
    if (value instanceof byte[] array) {
      return array;
    }
    List<?> boxed = (List<?>) value;
    byte[] array = new byte[boxed.size()];
    for (int i = 0; i < array.length; i++) {
      array[i] = (Byte) boxed.get(i);
    }
    return array;
  }

  private static <T> T explained(Exchange<T> exchange) throws VaultException {
    try {
      return exchange.run();
    } catch (IOException _) {
      throw new VaultException(Strings.get("keyring.failed"));
    }
  }
}
