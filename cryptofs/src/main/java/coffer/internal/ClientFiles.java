package coffer.internal;

import java.util.regex.Pattern;

/** The names that sync clients, file managers and disks put in a folder by themselves. */
public final class ClientFiles {
  // Each is listed, since a name that merely starts with a dot may be a user's, such as .env.
  private static final Pattern MARKER =
      anyOf(
          "\\.coffer-sync",
          "\\.st(folder(\\.removed-.*)?|ignore|versions)",
          "\\.dropbox(\\..+)?",
          "\\.tmp\\.drive(download|upload)|\\.(shortcut-targets|file-revisions)-by-id",
          "\\.c?sync_\\w+\\.db.*|\\.(own|next)cloud\\w+\\.log.*|\\.sync-exclude\\.lst",
          "\\.849C9593-D756-4E56-8D6E-42412F2A707B|\\.nosync",
          "\\.sync|\\.debris|\\.megaignore|seafile-ignore\\.txt|RCLONE_TEST",
          "\\.SynologyWorkingDirectory|@eaDir|#recycle",
          "\\.git(attributes|ignore|keep)?|\\.keep|\\.nomedia",
          "(desktop|Thumbs)([ .-].*)?\\.(ini|db)|\\$RECYCLE\\.BIN|System Volume Information",
          ".*\\.DS_Store.*|\\._.*|Icon\r|\\.localized",
          "\\.(fseventsd|Spotlight-V100|TemporaryItems|Trashes)",
          "lost\\+found|\\.directory|\\.Trash(-\\d+)?");
  private static final Pattern TEMPORARY =
      anyOf(
          ".*\\.(tmp|temp|part|partial|filepart|!sync|icloud)",
          "\\..*\\.~\\p{XDigit}+",
          "\\.(nfs|fuse_hidden|smbdelete)\\w+|\\.goutputstream-.*|\\.unison\\..*");

  private ClientFiles() {}

  /** Whether it is there to stay, and says nothing of what else the folder holds. */
  public static boolean isMarker(String name) {
    return MARKER.matcher(name).matches();
  }

  /** Whether it is a file on its way, which will get another name. */
  public static boolean isTemporary(String name) {
    return TEMPORARY.matcher(name).matches();
  }

  private static Pattern anyOf(String... names) {
    return Pattern.compile(String.join("|", names), Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  }
}
