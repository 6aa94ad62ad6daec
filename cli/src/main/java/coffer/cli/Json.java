package coffer.cli;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.util.Locale;

/** Results for programs. */
final class Json {
  private Json() {}

  /** Keeps null fields, and spells a constant such as {@code ROLLED_BACK} as "rolled-back". */
  static void print(Object result) {
    JsonSerializer<Enum<?>> spelling =
        (value, _, _) -> new JsonPrimitive(value.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    var gson = new GsonBuilder().serializeNulls().disableHtmlEscaping().setPrettyPrinting();
    System.out.println(
        Escapes.json(
            gson.registerTypeHierarchyAdapter(Enum.class, spelling).create().toJson(result)));
  }
}
