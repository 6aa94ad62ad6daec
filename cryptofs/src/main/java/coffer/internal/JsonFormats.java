package coffer.internal;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.Strictness;

/** The ways in which Coffer writes JSON. */
public final class JsonFormats {
  /** For what only Coffer reads. */
  public static final Gson COMPACT = new Gson();

  /** For what is hashed or signed, which others have to spell alike. */
  public static final Gson PLAIN = new GsonBuilder().disableHtmlEscaping().create();

  /** For what people or other programs may read, and bring back. */
  public static final Gson READABLE =
      new GsonBuilder()
          .setStrictness(Strictness.STRICT)
          .setPrettyPrinting()
          .disableHtmlEscaping()
          .create();

  private JsonFormats() {}
}
