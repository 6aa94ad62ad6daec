package coffer.cli;

import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.History.Version;
import coffer.fs.SharedHistory;
import coffer.mount.Histories;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import com.google.common.primitives.Booleans;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    name = "history",
    description = {
      "List old versions and deleted files, or set how much of them this device and the vault"
          + " keep.",
      "Asks for the password only if the vault is locked."
    },
    footer =
        "%nExamples:%n  coffer history ~/Dropbox/vault docs/tax.pdf%n"
            + "  coffer history ~/Dropbox/vault --max-days 90 --max-size 20G")
final class HistoryCommand extends VaultCommand {
  static final class Size implements ITypeConverter<Long> {
    private static final Pattern SIZE =
        Pattern.compile("(\\d{1,15}(?:\\.\\d+)?) ?(?:([KMGT])(I?))?B?");

    @Override
    public Long convert(String text) {
      Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
      if (!size.matches()) {
        throw new TypeConversionException("'" + text + "' is not a size; write it as 500M or 20G");
      }
      int power = size.group(2) == null ? 0 : "KMGT".indexOf(size.group(2)) + 1;
      BigDecimal unit = BigDecimal.valueOf("I".equals(size.group(3)) ? 1024 : 1000).pow(power);
      return new BigDecimal(size.group(1))
          .multiply(unit)
          .min(BigDecimal.valueOf(Long.MAX_VALUE))
          .longValue();
    }
  }

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PATH",
      description = "A file or folder in the vault, even a deleted one. Default: all of it.")
  private String path = "/";

  @Option(names = "--deleted", description = "List only the files that are gone.")
  private boolean deleted;

  @Option(names = "--json", description = "Print the quota and the versions as one object.")
  private boolean json;

  @Option(names = "--max-days", paramLabel = "N", description = "Keep versions for this long.")
  private @Nullable Integer days;

  @Option(
      names = "--max-size",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "Keep this much at most, such as 500M or 20G.")
  private @Nullable Long bytes;

  @Option(names = "--off", description = "Keep no more versions. Those already kept stay.")
  private boolean off;

  @Option(names = "--on", description = "Keep versions again.")
  private boolean on;

  @Option(names = "--purge", description = "Delete the versions at and under PATH for good.")
  private boolean purge;

  @Option(
      names = "--shared",
      paramLabel = "on|off",
      description = "Whether old versions are also kept in a sealed vault, for all of its devices.")
  private @Nullable String shared;

  @Option(names = "--shared-max-days", paramLabel = "N", description = "Keep those for this long.")
  private @Nullable Integer sharedDays;

  @Option(
      names = "--shared-max-size",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "Keep this much of those at most.")
  private @Nullable Long sharedBytes;

  @Option(
      names = "--confirm",
      description =
          "Agree to what another device has purged or shortened, and end the warnings of that.")
  private boolean confirm;

  @Override
  boolean changesFiles() {
    return purge || confirm || shares();
  }

  private boolean shares() {
    return shared != null || sharedDays != null || sharedBytes != null;
  }

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (path.isEmpty()) { // With --purge, a script's unset variable would cost the whole history.
      throw Coffer.misuse("The path is empty. For the whole vault, leave it out.");
    }
    boolean local = on || off || days != null || bytes != null;
    boolean shares = shares();
    boolean sets = local || shares || confirm;
    if ((on && off)
        || Booleans.countTrue(local, shares, confirm, purge) > 1
        || (sets && !path.equals("/"))
        || (purge && deleted)) {
      throw Coffer.misuse(
          "Those options do not go together. List, purge, or set the quota of the whole vault: this"
              + " device's, or the shared one.");
    }
    if (shared != null && !shared.matches("on|off")) {
      throw Coffer.misuse("--shared takes on or off.");
    }
    password.keep(); // Under a board, it is also for a vote.
    Histories history = new Histories(home, vault, password::current);
    Listing listing;
    if (shares) {
      listing =
          history.share(
              new Histories.Sharing(
                  shared == null ? null : shared.equals("on"), sharedDays, sharedBytes, null));
    } else if (local) {
      listing = history.changeQuota((on || off) ? on : null, days, bytes);
    } else {
      listing = confirm ? history.confirm() : purge ? history.purge(path) : history.list(path);
    }
    Optional<SharedHistory.State> state = Histories.shared(home, vault);
    List<Version> versions =
        listing.versions().stream().filter(version -> version.deleted() || !deleted).toList();
    if (json) {
      printJson(listing, state.map(SharedOutput::of).orElse(null), versions);
      return;
    }
    print(versions);
    if (versions.isEmpty() && !sets && !purge) {
      Coffer.say(deleted ? "No deleted file is kept there." : "No old version is kept there.");
    }
    if (confirm) {
      Coffer.say("Agreed. What this computer's own history has stays until you --purge it here.");
    }
    Quota quota = listing.quota();
    Coffer.say(
        "The history is %s. It holds %s, and keeps up to %s for %s."
            .formatted(
                quota.on() ? "on" : "off",
                Text.size(listing.usedBytes()),
                Text.size(quota.bytes()),
                Text.count(quota.days(), "day")));
    state.ifPresent(found -> describe(found, quota));
    if (listing.remote()) {
      Coffer.say(
          "This vault is on a remote store. Files that are deleted or replaced there are not kept,"
              + " since that would download them; only edits within a file are.");
    }
  }

  private static void describe(SharedHistory.State state, Quota local) {
    SharedHistory.Setting setting = state.setting();
    Coffer.say(
        setting.on()
            ? "Shared history is on. The vault holds %s of it, and keeps up to %s for %s.%s"
                .formatted(
                    Text.size(state.usedBytes()),
                    Text.size(setting.bytes()),
                    Text.count(setting.days(), "day"),
                    local.on()
                        ? ""
                        : " This computer adds nothing to it while its own history is off.")
            : "Shared history is off, so each computer has only its own versions. `--shared on`"
                + " keeps them in the vault.");
    SharedOutput.sayNotices(state);
  }

  private static String on(@Nullable String device) {
    return device == null ? "" : " on " + device;
  }

  private static void print(List<Version> versions) {
    String file = "";
    for (Version version : versions) {
      if (!version.path().equals(file)) {
        file = version.path();
        System.out.println(Text.printable(file));
      }
      System.out.printf(
          "  %4d  %9s  saved %s%s, %s %s%s%s%n",
          version.number(),
          Text.size(version.size()),
          Times.show(version.saved()),
          Text.printable(on(version.savedBy())),
          switch (version.cause()) {
            case CHANGED -> "changed";
            case REPLACED -> "replaced";
            case DELETED -> version.deleted() ? "deleted" : "replaced";
            case RESTORED -> "displaced by a restore";
          },
          Times.show(version.until()),
          version.replacedBy() == null ? " from outside" : Text.printable(on(version.replacedBy())),
          version.problem() == null ? "" : "; cannot be restored: " + version.problem());
    }
  }

  private static void printJson(
      Listing listing, @Nullable SharedOutput shared, List<Version> versions) {
    JsonObject all = new JsonObject();
    all.addProperty("on", listing.quota().on());
    all.addProperty("maxDays", listing.quota().days());
    all.addProperty("maxBytes", listing.quota().bytes());
    all.addProperty("usedBytes", listing.usedBytes());
    all.addProperty(
        "since", listing.since() == 0 ? null : History.instant(listing.since()).toString());
    all.addProperty("remote", listing.remote());
    all.add("shared", shared == null ? null : Json.tree(shared));
    JsonArray list = new JsonArray();
    for (Version version : versions) {
      JsonObject item = new JsonObject();
      item.addProperty("path", version.path());
      item.addProperty("version", version.number());
      item.addProperty("size", version.size());
      item.addProperty("modified", History.instant(version.modified()).toString());
      item.addProperty("until", History.instant(version.until()).toString());
      item.addProperty("cause", version.cause().name().toLowerCase(Locale.ROOT));
      item.addProperty("deleted", version.deleted());
      item.addProperty("problem", version.problem());
      item.addProperty("saved", History.instant(version.saved()).toString());
      item.addProperty("savedBy", version.savedBy());
      item.addProperty("replacedBy", version.replacedBy());
      item.addProperty("shared", version.shared());
      list.add(item);
    }
    all.add("versions", list);
    Json.print(all);
  }
}
