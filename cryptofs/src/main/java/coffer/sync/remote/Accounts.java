package coffer.sync.remote;

import coffer.sgx.internal.Messages;
import coffer.sync.remote.RemoteFailure.Cause;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The remotes in the user's rclone configuration, and adding one with no terminal. A secret goes to
 * rclone through a pipe or its environment, which other users cannot read.
 */
public final class Accounts {
  private static final int MOST_QUESTIONS = 100;
  private static final Duration FIRST_ANSWER = Duration.ofSeconds(40);

  private static final Pattern LISTED = Pattern.compile("([^:]+):\\s*(\\S*)");
  private static final Pattern SIGN_IN_PAGE =
      Pattern.compile("http://127\\.0\\.0\\.1:\\d+/auth\\S+");

  private final Remote.Watcher watcher;

  /** {@code pulse} runs often, and may throw to end a call. */
  public Accounts(Runnable pulse) {
    watcher = (_, _) -> pulse.run();
  }

  /** The type of each, such as {@code s3}, by its name without the colon. */
  public Map<String, String> types() throws IOException {
    Map<String, String> types = new LinkedHashMap<>();
    for (String line : run(List.of("listremotes", "--long"), Map.of(), List.of())) {
      Matcher remote = LISTED.matcher(line);
      if (remote.lookingAt()) {
        types.put(remote.group(1), remote.group(2));
      }
    }
    return types;
  }

  /**
   * Has rclone open the provider's page in the browser, and waits until the user has agreed.
   *
   * @param link is given the address that leads there, in case no browser opens
   */
  public void signIn(String name, String type, Consumer<String> link) throws IOException {
    RcloneProcess rclone = new RcloneProcess(new RemoteName(name + ':'), watcher);
    rclone.listener =
        message -> SIGN_IN_PAGE.matcher(message).results().map(MatchResult::group).forEach(link);
    rclone.run(
        command(List.of("config", "create", name, type)), Map.of(), List.of(), _ -> {}, null);
  }

  /** Answers rclone's questions by their names, and any other with its default. */
  public void add(String name, String type, Map<String, String> answers) throws IOException {
    JsonObject asked = ask(List.of("create", name, type, "--all"), Map.of());
    for (int turn = 0;
        turn < MOST_QUESTIONS && asked.get("Option") instanceof JsonObject option;
        turn++) {
      String answer =
          answers.getOrDefault(
              option.get("Name").getAsString(), option.get("DefaultStr").getAsString());
      if (option.get("IsPassword").getAsBoolean()
          && !answer.isEmpty()) { // It stores an answer as it is.
        answer = String.join("", run(List.of("obscure", "-"), Map.of(), List.of(answer)));
      }
      asked =
          ask(
              List.of("update", name, "--continue"),
              Map.of("RCLONE_STATE", asked.get("State").getAsString(), "RCLONE_RESULT", answer));
    }
    if (!asked.get("State").getAsString().isEmpty()) {
      throw new RemoteFailure(Cause.OTHER, Messages.get("rclone.badAnswers"));
    }
  }

  public void remove(String name) throws IOException {
    run(List.of("config", "delete", name), Map.of(), List.of());
  }

  /**
   * The paths in a folder, given as {@code REMOTE:PATH}, down to a depth. Those of folders end in a
   * slash.
   *
   * @return empty if there is no such folder
   */
  public Optional<List<String>> list(String folder, int depth) throws IOException {
    List<String> paths = new ArrayList<>();
    try {
      new RcloneProcess(new RemoteName(folder), watcher)
          .run(
              command(
                  List.of(
                      "lsf",
                      "--max-depth=" + depth,
                      "--low-level-retries=2",
                      "--contimeout=15s",
                      "--",
                      folder)),
              Map.of(),
              List.of(),
              paths::add,
              FIRST_ANSWER);
    } catch (RemoteFailure e) {
      if (e.why() != Cause.NOT_FOUND) {
        throw e;
      }
      return Optional.empty();
    }
    return Optional.of(paths);
  }

  private JsonObject ask(List<String> step, Map<String, String> environment) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("config", "--non-interactive"));
    arguments.addAll(1, step);
    try {
      return JsonParser.parseString(String.join("", run(arguments, environment, List.of())))
          .getAsJsonObject();
    } catch (JsonParseException | IllegalStateException _) {
      throw new RemoteFailure(Cause.OTHER, Messages.get("rclone.notUnderstood"));
    }
  }

  private List<String> run(
      List<String> arguments, Map<String, String> environment, List<String> input)
      throws IOException {
    List<String> lines = new ArrayList<>();
    new RcloneProcess(new RemoteName("rclone:"), watcher)
        .run(command(arguments), environment, input, lines::add, null);
    return lines;
  }

  private static List<String> command(List<String> arguments) {
    List<String> all =
        new ArrayList<>(List.of("--use-json-log", "--ask-password=false", "--retries=1"));
    all.addAll(arguments);
    return all;
  }
}
