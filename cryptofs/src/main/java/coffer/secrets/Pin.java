package coffer.secrets;

import coffer.sgx.NameBytes;
import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.google.common.base.Splitter;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.List;

/** A policy's file, and then its templates, which steer a program as much as its arguments do. */
record Pin(List<TextFile> files) {
  private static final int CONTEXT = 2;

  /** What {@code --accept-policy} takes. Scripts hold it, so it has to stay as it is. */
  String hash() {
    return digest().toString().substring(0, 32);
  }

  HashCode digest() {
    Hasher hash = Hashing.sha256().newHasher();
    for (TextFile file : files) {
      hash.putBytes(Hashing.sha256().hashBytes(NameBytes.encode(file.text())).asBytes());
    }
    return hash.hash();
  }

  /** As a unified diff. A template may hold a secret as it is, so its lines can be left out. */
  List<String> changesFrom(Pin old, boolean showTemplates) {
    List<String> lines = new ArrayList<>();
    for (TextFile file : files) {
      String was =
          old.files.stream()
              .filter(one -> one.path().equals(file.path()))
              .map(TextFile::text)
              .findFirst()
              .orElse("");
      if (was.equals(file.text())) {
        continue;
      }
      if (!showTemplates && !file.equals(files.getFirst())) {
        lines.add(
            "The template " + file.path() + " differs. Its lines are shown only on a terminal.");
        continue;
      }
      List<String> before = linesOf(was);
      lines.addAll(
          UnifiedDiffUtils.generateUnifiedDiff(
              file.path() + " (pinned)",
              file.path(),
              before,
              DiffUtils.diff(before, linesOf(file.text())),
              CONTEXT));
    }
    return lines;
  }

  private static List<String> linesOf(String text) {
    String whole =
        text.endsWith("\n")
            ? text.substring(0, text.length() - 1)
            : text + "\n(no final line break)";
    return text.isEmpty() ? List.of() : Splitter.on('\n').splitToList(whole);
  }
}
