package coffer.internal;

import coffer.sgx.NameBytes;
import java.text.Normalizer;
import java.util.Locale;

/** How plain names are compared, and the parts of them that Coffer makes up. */
public final class PlainNames {
  /** A regular expression for what sets a conflict copy's name apart from its original's. */
  public static final String CONFLICT_MARKER = " \\(conflict [0-9a-f]{8}\\)";

  /** With eight hex digits, the name of a file that is being saved to take another's place. */
  public static final String DRAFT = ".coffer-draft-";

  /** A regular expression for the name of the empty file that marks a copy as unfinished. */
  public static final String COPY_MARKER = "UNFINISHED (IMPORT|CONVERSION) \\w+";

  private PlainNames() {}

  /** In another encoding, what looks like an accent is none, so such a name stays as it is. */
  public static String composed(String name) {
    return NameBytes.isText(name) ? Normalizer.normalize(name, Normalizer.Form.NFC) : name;
  }

  /** For a search, in which neither case nor composition counts. */
  public static String folded(String text) {
    return Normalizer.normalize(text, Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
  }
}
