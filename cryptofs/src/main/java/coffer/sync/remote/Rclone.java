package coffer.sync.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.sgx.internal.Messages;
import coffer.sync.remote.RemoteFailure.Cause;
import com.google.common.collect.Multimaps;
import com.google.common.hash.Hashing;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A remote, through rclone's command line. That works with 1.60, whose remote control needs a port.
 * And each call starts with no cache, where a lasting rclone would go on using the id of a Drive
 * folder that another computer has deleted.
 */
public final class Rclone implements Remote {
  /**
   * Which remote, and how to reach it.
   *
   * @param config rclone's file of remotes; null for its own choice
   * @param bandwidth as {@code --bwlimit} takes it; null for no limit
   */
  public record Options(RemoteName name, @Nullable String config, @Nullable String bandwidth) {}

  private record Listed(
      @SerializedName("Path") @Nullable String path,
      @SerializedName("Size") long size,
      @SerializedName("ModTime") @Nullable String time,
      @SerializedName("IsDir") boolean isFolder,
      @SerializedName("Hashes") @Nullable Map<String, String> hashes) {}

  private record Backend(
      @SerializedName("String") String description,
      @SerializedName("Hashes") @Nullable List<String> hashes,
      @SerializedName("Features") Map<String, Boolean> features) {
    boolean has(String feature) {
      return features.getOrDefault(feature, false);
    }
  }

  private static final String HERE = "coffersyncfrom";
  private static final String THERE = "coffersyncto";
  private static final Pattern COMMITS_WHOLE =
      Pattern.compile("(?i)(google drive|dropbox|one ?drive|box) .*");
  private static final List<String> ALWAYS =
      List.of(
          "--use-json-log",
          "--ask-password=false",
          "--retries=1",
          "--contimeout=15s",
          "--checkers=8",
          "--transfers=8");
  private static final List<String> TRANSFER =
      List.of("--verbose", "--stats=1s", "--timeout=2m", "--low-level-retries=4");
  private static final Abilities NONE = new Abilities(false, false, false, false);
  private static final int FEW = 3;

  /** Some backends multiply rclone's own limits, where a server connects and then says nothing. */
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(30);

  private final Options options;
  private final Abilities abilities;
  private final Watcher watcher;
  private boolean reached;

  public Rclone(Options options, Abilities abilities, Watcher watcher) {
    this.options = options;
    this.abilities = abilities;
    this.watcher = watcher;
  }

  /** Asks rclone what the remote can do. */
  public static Abilities probe(Options options, Watcher watcher) throws IOException {
    StringBuilder json = new StringBuilder();
    Rclone rclone = new Rclone(options, NONE, watcher);
    List<String> arguments = List.of("backend", "features", HERE + ':', "--low-level-retries=2");
    rclone.run(arguments, "", "", List.of(), json::append, new HashSet<>());
    Backend backend = parse(json.toString(), Backend.class);
    return new Abilities(
        backend.has("BucketBased")
            || !backend.has("Move")
            || COMMITS_WHOLE.matcher(backend.description).matches(),
        backend.has("Copy"),
        backend.hashes != null && !backend.hashes.isEmpty() && !backend.has("SlowHash"),
        backend.has("BucketBased"));
  }

  /** Whether the user has a remote of this name. */
  public static boolean knows(Options options, String name) throws IOException {
    List<String> names = new ArrayList<>();
    new Rclone(options, NONE, (_, _) -> {})
        .run(List.of("listremotes"), "", "", List.of(), names::add, new HashSet<>());
    return names.contains(name + ':');
  }

  @Override
  public Abilities abilities() {
    return abilities;
  }

  @Override
  public void list(Collection<String> folders, Sink sink) throws IOException {
    if (folders.size() <= FEW) { // A filter lists all that is above them too.
      for (String folder : folders) {
        list(folder, List.of(), List.of(), sink);
      }
      return;
    }
    for (var level : Multimaps.index(folders, Rclone::depth).asMap().entrySet()) {
      Set<String> wanted = Set.copyOf(level.getValue());
      list(
          "",
          List.of("--recursive", "--filter-from=-", "--max-depth=" + (level.getKey() + 1)),
          rules(wanted, "/*", "/*/"),
          item -> {
            if (wanted.contains(parent(item.path()))) {
              sink.take(item);
            }
          });
    }
  }

  @Override
  public void listTop(List<String> prefixes, Sink sink) throws IOException {
    List<String> rules = rules(prefixes, "*/*");
    rules.addFirst("+ /*");
    list("", List.of("--recursive", "--filter-from=-"), rules, sink);
  }

  @Override
  public void listBelow(String folder, Sink sink) throws IOException {
    list(folder, List.of("--recursive"), List.of(), sink);
  }

  @Override
  public void download(List<String> paths, Path into) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("copy", HERE + ':', into.toString()));
    arguments.addAll(List.of("--no-check-dest", "--multi-thread-streams=0"));
    if (isSparse(paths)) {
      arguments.add("--no-traverse");
    }
    transfer(arguments, "", "", paths, new HashSet<>());
  }

  @Override
  public void upload(Path from, List<String> paths, boolean areNew, Set<String> done)
      throws IOException {
    // Drive's backend looks for the name either way, so neither makes a second file of it.
    String look = areNew ? "--no-check-dest" : "--ignore-times";
    transfer(
        List.of("copy", from.toString(), HERE + ':', "--no-traverse", look), "", "", paths, done);
  }

  @Override
  public void move(String from, String to, List<String> paths, Set<String> done)
      throws IOException {
    List<String> arguments =
        List.of("move", HERE + ':', THERE + ':', "--no-traverse", "--ignore-times");
    transfer(arguments, from, to, paths, done);
  }

  @Override
  public void rename(String from, String to) throws IOException {
    change("moveto", HERE + ':' + from, HERE + ':' + to, "--ignore-times");
  }

  @Override
  public void copy(String from, String to) throws IOException {
    change("copyto", HERE + ':' + from, HERE + ':' + to, "--ignore-times");
  }

  @Override
  public void delete(List<String> paths) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("delete", HERE + ':'));
    if (isSparse(paths)) {
      arguments.add("--no-traverse");
    }
    transfer(arguments, "", "", paths, new HashSet<>());
  }

  @Override
  public void makeFolder(String folder) throws IOException {
    change("mkdir", HERE + ':' + folder);
  }

  @Override
  public void removeEmpty(Collection<String> folders) throws IOException {
    try {
      if (folders.size() > FEW) {
        List<String> arguments = new ArrayList<>(TRANSFER);
        arguments.addAll(0, List.of("rmdirs", HERE + ':', "--leave-root", "--filter-from=-"));
        run(arguments, "", "", rules(folders, "/**"), _ -> {}, new HashSet<>());
      }
      for (String folder : folders.size() > FEW ? List.<String>of() : folders) {
        change("rmdirs", HERE + ':' + folder);
      }
    } catch (RemoteFailure e) {
      if (e.why().stopsAll()) { // Else another computer has removed one, or filled it again.
        throw e;
      }
    }
  }

  @Override
  public void mergeDuplicates() throws IOException {
    change("dedupe", HERE + ':', "--dedupe-mode=skip");
  }

  private void list(String folder, List<String> flags, List<String> input, Sink sink)
      throws IOException {
    List<String> arguments = new ArrayList<>(List.of("lsjson", HERE + ':'));
    arguments.addAll(List.of("--no-mimetype", "--use-server-modtime"));
    // The first call tells soon that it is offline. A long listing must outlast some throttling.
    arguments.addAll(
        reached
            ? List.of("--timeout=1m", "--low-level-retries=8")
            : List.of("--timeout=15s", "--low-level-retries=2"));
    arguments.addAll(abilities.listsHashes() ? List.of("--hash") : List.of());
    // Drive's listing of many folders at once can lack the last hour's uploads.
    arguments.addAll(abilities.isBucket() ? List.of() : List.of("--disable=ListR"));
    arguments.addAll(flags);
    boolean[] any = {false};
    RcloneProcess.Lines lines =
        line -> {
          if (line.startsWith("{")) {
            any[0] = true;
            sink.take(item(folder, parse(line.replaceFirst(",$", ""), Listed.class)));
          }
        };
    try {
      run(arguments, folder, "", input, lines, new HashSet<>());
    } catch (RemoteFailure e) {
      if (e.why() != Cause.NOT_FOUND || any[0]) {
        throw e;
      }
    }
    reached = true;
  }

  private static Item item(String folder, Listed listed) {
    String seen =
        listed.size
            + " "
            + listed.time
            + (listed.hashes == null ? "" : new TreeMap<>(listed.hashes));
    long stamp = Hashing.murmur3_128().hashString(seen, UTF_8).asLong() >>> 1 | 1;
    String path = (folder.isEmpty() ? "" : folder + '/') + listed.path;
    return new Item(path, listed.isFolder, listed.size, stamp);
  }

  private void change(String... arguments) throws IOException {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(TRANSFER);
    run(all, "", "", List.of(), _ -> {}, new HashSet<>());
  }

  private void transfer(
      List<String> arguments, String from, String to, List<String> paths, Set<String> done)
      throws IOException {
    if (paths.isEmpty()) {
      return;
    }
    List<String> all = new ArrayList<>(arguments);
    all.addAll(TRANSFER);
    all.add("--files-from-raw=-");
    if (options.bandwidth != null) {
      all.add("--bwlimit=" + options.bandwidth);
    }
    run(all, from, to, paths, _ -> {}, done);
  }

  private void run(
      List<String> arguments,
      String here,
      String there,
      List<String> input,
      RcloneProcess.Lines out,
      Set<String> done)
      throws IOException {
    Map<String, String> environment = new HashMap<>();
    Map.of("COFFERSYNCFROM", here, "COFFERSYNCTO", there)
        .forEach(
            (alias, folder) -> {
              environment.put("RCLONE_CONFIG_" + alias + "_TYPE", "alias");
              environment.put("RCLONE_CONFIG_" + alias + "_REMOTE", options.name.below(folder));
            });
    if (options.config != null) {
      environment.put("RCLONE_CONFIG", options.config);
    }
    List<String> all = new ArrayList<>(arguments);
    all.addAll(ALWAYS);
    RcloneProcess process = new RcloneProcess(options.name, watcher);
    try {
      process.run(all, environment, input, out, reached ? null : FIRST_ANSWER);
    } finally {
      done.addAll(process.done);
    }
  }

  /** Whether asking for each costs less than listing the folders that lead to them. */
  private static boolean isSparse(List<String> paths) {
    return paths.size() <= 4 * FEW + 2 * paths.stream().map(Rclone::parent).distinct().count();
  }

  private static List<String> rules(Collection<String> folders, String... endings) {
    List<String> rules = new ArrayList<>();
    for (String folder : folders) {
      for (String ending : endings) {
        rules.add("+ /" + folder.replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0") + ending);
      }
    }
    rules.add("- **");
    return rules;
  }

  private static int depth(String folder) {
    return folder.split("/", -1).length;
  }

  private static String parent(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  private static <T> T parse(String json, Class<T> type) throws RemoteFailure {
    try {
      T parsed = JsonFormats.COMPACT.fromJson(json, type);
      if (parsed != null) {
        return parsed;
      }
    } catch (JsonParseException _) {
      // Refused below.
    }
    throw new RemoteFailure(Cause.OTHER, Messages.get("rclone.notUnderstood"));
  }
}
