package coffer.cli;

import coffer.internal.JsonFormats;
import com.google.gson.FormattingStyle;
import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.util.Locale;

/** Results for programs. Null fields are kept, and {@code ROLLED_BACK} is spelled "rolled-back". */
final class Json {
  private static final JsonSerializer<Enum<?>> SPELLING =
      (value, _, _) -> new JsonPrimitive(value.name().toLowerCase(Locale.ROOT).replace('_', '-'));
  private static final Gson INDENTED =
      JsonFormats.READABLE
          .newBuilder()
          .serializeNulls()
          .registerTypeHierarchyAdapter(Enum.class, SPELLING)
          .create();
  private static final Gson ONE_LINE =
      INDENTED.newBuilder().setFormattingStyle(FormattingStyle.COMPACT).create();

  private Json() {}

  static void print(Object result) {
    System.out.println(Escapes.json(INDENTED.toJson(result)));
  }

  static JsonElement tree(Object result) {
    return INDENTED.toJsonTree(result);
  }

  static String line(Object result) {
    return Escapes.json(ONE_LINE.toJson(result));
  }
}
