package coffer.secrets;

import coffer.files.Session;
import coffer.files.Standing;
import coffer.files.Tree;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.SharedHistory.Snapshot;
import coffer.internal.PlainNames;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.hash.Hashing;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a named job may have, once this device has found that it may run it. */
public final class Policy {
  /**
   * Which policy, and who asks.
   *
   * @param accepted the hash under which it may differ from the pinned one, and which it must have
   * @param onTerminal whether {@code say} reaches a person, and no log
   */
  public record Choice(
      String name,
      @Nullable String accepted,
      Path vault,
      DeviceHome home,
      Consumer<String> say,
      boolean onTerminal) {}

  private static final int POLICY_KIB = 64;
  private static final int SHORTEST_ID = 8;

  private final Session session;
  private final Choice choice;
  private final String hash;
  private final Terms terms;
  private final Moment moment;
  private final Map<String, TextFile> templates = new LinkedHashMap<>();
  private final Pins pins;
  private final Pin pin;
  private boolean pinned;

  private Policy(Session session, Choice choice) throws VaultException {
    this.session = session;
    this.choice = choice;
    String path = pathOf(choice.name);
    if (session.find(Moment.NOW, path, true) == null) {
      throw new VaultException(
          "There is no policy called " + choice.name + ". Put it in the vault as " + path + ".");
    }
    byte[] bytes = Secrets.read(new Tree(session, Moment.NOW), path, POLICY_KIB, choice.say);
    hash = Hashing.sha256().hashBytes(bytes).toString();
    TextFile file = TextFile.of(path, bytes).toParse();
    terms = TermsParser.parse(file);
    if (!session.standing().isSealed()
        && (!terms.members().isEmpty() || terms.snapshot() != null || terms.rootHash() != null)) {
      throw new VaultException(
          path
              + " names members or a snapshot, which only a sealed vault has. Leave them out, or"
              + " use `coffer convert`.");
    }
    moment = inputs(session, terms, choice.name);
    for (Map.Entry<String, String> template : terms.templates().entrySet()) {
      String source = template.getValue();
      templates.put(
          template.getKey(),
          TextFile.of(
              source,
              Secrets.read(new Tree(session, moment), source, Secrets.TEXT_KIB, choice.say)));
    }
    List<TextFile> files = new ArrayList<>(List.of(file));
    files.addAll(templates.values());
    pin = new Pin(files);
    pins = new Pins(session, choice.home.data(), choice.vault);
  }

  /** Fails if it is not the one that is pinned or accepted, or is not for this device. */
  public static Policy open(Session session, Choice choice) throws VaultException {
    Policy policy = new Policy(session, choice);
    policy.compareWithPin();
    policy.requireMember();
    return policy;
  }

  /** One that nothing has vouched for yet. */
  static Policy read(Session session, Choice choice) throws VaultException {
    return new Policy(session, choice);
  }

  Pin pin() {
    return pin;
  }

  /** A board's approval takes the place of this device's pin. */
  Policy approved() throws VaultException {
    pinned = true;
    requireMember();
    return this;
  }

  /** Also checks the name. */
  public static String pathOf(String name) throws VaultException {
    if (!name.matches("[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}") || name.endsWith(".toml")) {
      throw new VaultException(
          Reason.USAGE,
          "Give a policy's name alone, such as web for policies/web.toml. It is made of letters,"
              + " digits and _ . -");
    }
    return "policies/" + name + ".toml";
  }

  public String name() {
    return choice.name;
  }

  /** The SHA-256 of its file. */
  public String hash() {
    return hash;
  }

  /** The policy's, if none is given. One that is given may lead to the program by another path. */
  public List<String> command(List<String> given) throws VaultException {
    List<String> own = terms.command();
    if (given.isEmpty() && own.isEmpty()) {
      throw new VaultException(
          Reason.USAGE, "The policy " + name() + " has no command. Give one after --.");
    }
    if (!given.isEmpty() && !own.isEmpty() && !withoutFolder(given).equals(withoutFolder(own))) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy "
              + name()
              + " permits only its own command. Leave yours out, or change "
              + pathOf(name())
              + ".");
    }
    return given.isEmpty() ? own : given;
  }

  /** The SHA-256 of each that it permits, in lower-case hex. */
  public Set<String> executables() {
    return Set.copyOf(terms.executables());
  }

  void requireExecutable(String path, String sha256) throws VaultException {
    if (!executables().contains(sha256)) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy "
              + name()
              + " does not permit "
              + path
              + ", whose SHA-256 is "
              + sha256
              + ". If you trust it, as after an upgrade, add that to "
              + pathOf(name())
              + ".");
    }
  }

  /** For a job that names a snapshot of its own. */
  public void requireInputs(String snapshot) throws VaultException {
    if (terms.snapshot() instanceof String wanted && !isSame(wanted, snapshot)) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy "
              + name()
              + " permits only the snapshot "
              + wanted
              + ". Use that, or change the policy.");
    }
    if (terms.rootHash() instanceof String root) {
      requireRoot(session.snapshots(), snapshot, root, name());
    }
  }

  /** Generates what is missing. It pins a new policy, so call it when all else has been checked. */
  public Secrets secrets(Secrets.Placer placer) throws VaultException {
    List<String> generated = new ArrayList<>();
    for (Recipe recipe : terms.recipes()) {
      recipe.makeIfMissing(session);
      generated.add(Request.absolute(recipe.path()));
    }
    Secrets secrets =
        Secrets.read(
            terms.request(),
            path ->
                new Tree(session, generated.contains(Request.absolute(path)) ? Moment.NOW : moment),
            placer,
            terms.secretsInArguments(),
            choice.say);
    for (Map.Entry<String, TextFile> template : templates.entrySet()) {
      secrets.render(template.getKey(), template.getValue());
    }
    for (String variable : secrets.environment().keySet()) {
      // A dotenv file is not pinned, and the loader would run code that was never hashed.
      if (variable.matches("LD_(PRELOAD|AUDIT|LIBRARY_PATH)|GCONV_PATH")) {
        throw new VaultException(
            Reason.DAMAGED,
            "The vault would set "
                + variable
                + ", which loads code that the policy "
                + name()
                + " has no hash of. Take it out, and set it in the caller's environment if it is"
                + " needed.");
      }
    }
    if (!terms.command().isEmpty()) {
      var _ = secrets.arguments(terms.command()); // So that none is pinned that cannot run.
    }
    if (!pinned) {
      keep();
    }
    return secrets;
  }

  private void compareWithPin() throws VaultException {
    Pin old = pins.find(name()).orElse(null);
    pinned = pin.equals(old);
    String objection = objection(old);
    boolean replaces = old != null && !pinned;
    if (objection != null || replaces) {
      pin.changesFrom(old == null ? new Pin(List.of()) : old, choice.onTerminal)
          .forEach(choice.say);
    }
    if (objection != null) {
      throw new VaultException(
          Reason.DAMAGED,
          "The policy "
              + name()
              + " "
              + objection
              + ". Nothing was started. To take it as it is now, run this with --accept-policy "
              + pin.hash());
    }
    if (replaces) {
      keep();
    }
  }

  private @Nullable String objection(@Nullable Pin old) throws VaultException {
    if (choice.accepted != null) {
      return choice.accepted.equalsIgnoreCase(pin.hash())
          ? null
          : "is not the one that --accept-policy names";
    }
    if (old == null) {
      return pins.hadAnotherKey()
          ? "is new, and the vault in this folder has another key than it once had"
          : null;
    }
    if (old.files().isEmpty()) {
      return "was pinned on this device, but its pin is damaged";
    }
    return pin.equals(old) ? null : "has changed since this device pinned it";
  }

  private void keep() throws VaultException {
    if (pins.isWritable()) {
      pins.put(name(), pin);
      choice.say.accept("Pinned the policy " + name() + " (" + pin.hash() + ") on this device.");
    } else if (choice.accepted == null) {
      choice.say.accept(
          "Warning: The policy "
              + name()
              + " cannot be pinned, since Coffer's own folder is read-only. To notice a change, run"
              + " it with --accept-policy "
              + pin.hash());
    }
    pinned = true;
  }

  private void requireMember() throws VaultException {
    if (terms.members().isEmpty()) {
      return;
    }
    Standing standing = session.standing();
    String advice =
        "Run it on a device that it lists, or add this one's id, "
            + standing.deviceId()
            + ", to its members.";
    for (String member : terms.members()) {
      List<String> meant =
          standing.devices().stream()
              .filter(
                  device ->
                      device.active()
                          && (isSame(device.name(), member)
                              || (member.length() >= SHORTEST_ID
                                  && device.id().startsWith(member.toLowerCase(Locale.ROOT)))))
              .map(Standing.Device::id)
              .toList();
      if (meant.equals(List.of(standing.deviceId()))) {
        return;
      }
      if (meant.contains(standing.deviceId())) {
        advice =
            "Several devices are called "
                + member
                + ". List this one by its id, "
                + standing.deviceId()
                + ".";
      }
    }
    boolean revoked =
        standing.device(standing.deviceId()).filter(device -> !device.active()).isPresent();
    throw new VaultException(
        Reason.NOT_ENROLLED,
        "The policy "
            + name()
            + " is not for this device. "
            + (revoked ? "It has been revoked; see `coffer device list`." : advice));
  }

  /** The moment that the secrets and templates are read at. */
  private static Moment inputs(Session session, Terms terms, String policy) throws VaultException {
    if (!(terms.rootHash() instanceof String root)) {
      return new Moment(terms.snapshot(), null);
    }
    List<Snapshot> all = session.snapshots();
    String snapshot =
        terms.snapshot() != null
            ? terms.snapshot()
            : all.stream()
                .filter(one -> root.equals(one.rootHash()))
                .map(Snapshot::name)
                .findFirst()
                .orElseThrow(
                    () ->
                        new VaultException(
                            Reason.DAMAGED,
                            "No snapshot has the root hash that the policy "
                                + policy
                                + " demands. Let the vault sync, and see `coffer snapshot list`."));
    requireRoot(all, snapshot, root, policy);
    return new Moment(snapshot, null);
  }

  private static void requireRoot(List<Snapshot> all, String snapshot, String root, String policy)
      throws VaultException {
    List<Snapshot> named = all.stream().filter(one -> isSame(one.name(), snapshot)).toList();
    if (named.isEmpty() || !named.stream().allMatch(one -> root.equals(one.rootHash()))) {
      throw new VaultException(
          Reason.DAMAGED,
          "There is no snapshot "
              + snapshot
              + " with the root hash that the policy "
              + policy
              + " demands. Let the vault sync, and see `coffer snapshot list`.");
    }
  }

  private static boolean isSame(String name, String other) {
    return PlainNames.composed(name).equals(PlainNames.composed(other));
  }

  private static List<String> withoutFolder(List<String> command) {
    List<String> words = new ArrayList<>(command);
    words.set(0, command.getFirst().substring(command.getFirst().lastIndexOf('/') + 1));
    return words;
  }
}
