package coffer.sync.local;

import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;

/**
 * What is known of one stored path: what is here, what the remote lists, and the base, which both
 * last had. Contents go by their mark, a checksum. A stamp only tells when to read them again.
 */
public final class FileState {
  /** For a mark or a stamp: there is no such file. */
  public static final long NONE = 0;

  /** For a mark: the file has not been read. For a stamp: none can vouch for the base. */
  public static final long UNKNOWN = -1;

  /** For the base's stamp: it has been uploaded, and the next listing of its size gives one. */
  public static final long SENT = -2;

  /** For a version: the file does not authenticate. */
  public static final long DAMAGED = -1;

  private static final int MOST_FORMER = 8;

  /** Stored by their ordinals. */
  public enum Flag {
    /** The remote has to be asked again before anything is decided. */
    LIST,
    /** Its stamp there proves nothing, so that listing is followed by a download. */
    VERIFY,
    /** The journal disagrees with the file here. */
    REVIEW,
    /** It was written too shortly before it was read for its stamp to show another write. */
    RECENT,
    /** It is gone from here, and is to go from the remote. */
    DELETED,
    /** It is gone from here, and nothing says that it should be. */
    LOST,
    /** The base was uploaded from here. */
    OURS,
    /** Another computer was uploading beside that, and may not have seen it. */
    CONTESTED,
    /** A signed record has named the file here as the newest at this path. */
    RECORDED,
    /** That still held when the journal was last asked. */
    CURRENT,
    /** It was put in place without the keys to judge it. */
    UNCHECKED,
    /** In a Cryptomator vault: no mount has made the change here, so it may be an accident. */
    OUTSIDE;

    @SuppressWarnings("EnumOrdinal") // So new ones go last.
    long bit() {
      return 1L << ordinal();
    }
  }

  public final String path;
  public final Layout.Kind kind;
  public final Set<Flag> flags = EnumSet.noneOf(Flag.class);

  public long local;
  public long localStamp;
  public long localSize;

  /** The journal's name for the file here; zero until it has been asked. */
  public long version;

  public long base;
  public long baseStamp;
  public long baseVersion;

  public long remoteStamp;
  public long remoteSize;

  /** The mark of what was downloaded under that stamp, and waits in the inbox. */
  public long fetched;

  /** The mark that a note of ours has announced, and that note's number. */
  public long sending;

  public long note;

  /** When the remote's stamp was first seen, in milliseconds since 1970. */
  public long since;

  /** The last few bases. */
  long[] former = {};

  FileState(String path) {
    this(path, Objects.requireNonNull(Layout.kindOf(path)));
  }

  FileState(String path, Layout.Kind kind) {
    this.path = path;
    this.kind = kind;
  }

  /** The mark of what the remote has. */
  public long remote() {
    if (remoteStamp == NONE) {
      return NONE;
    }
    return remoteStamp == baseStamp ? base : fetched != NONE ? fetched : UNKNOWN;
  }

  public boolean is(Flag flag) {
    return flags.contains(flag);
  }

  public void set(Flag flag, boolean on) {
    var _ = on ? flags.add(flag) : flags.remove(flag);
  }

  public boolean wasBase(long mark) {
    return Arrays.stream(former).anyMatch(old -> old == mark);
  }

  /** Takes what the remote has for the base. */
  public void rebase() {
    setBase(remote(), remoteStamp);
    baseVersion = local == base ? version : 0;
  }

  /** The remote now has what is here. */
  public void sent(long stamp) {
    setBase(local, stamp);
    baseVersion = version;
    set(Flag.OURS, local != NONE);
  }

  /** Something else is here now. */
  void setLocal(long mark, long stamp, long size) {
    boolean onlyRead = local == UNKNOWN && stamp == localStamp && !is(Flag.RECENT);
    if (!onlyRead && (mark != local || mark == UNKNOWN)) {
      version = mark == base ? baseVersion : 0;
      flags.removeAll(Set.of(Flag.RECORDED, Flag.CURRENT, Flag.UNCHECKED, Flag.DELETED, Flag.LOST));
    }
    local = mark;
    localStamp = stamp;
    localSize = size;
  }

  public void setVersion(long judged) {
    version = judged;
    baseVersion = local == base && judged != DAMAGED ? judged : baseVersion;
  }

  boolean isDue() {
    return local != base
        || (remoteStamp != baseStamp && baseStamp != SENT)
        || sending != NONE
        || is(Flag.LIST)
        || is(Flag.REVIEW);
  }

  /** Whether the remote lacks something that this computer has done. */
  boolean isUnsent() {
    // An upload that was cut may have arrived, so deleting that file counts too.
    boolean goneSince = local == NONE && sending != NONE && !kind.isRecord();
    return (local != base || goneSince) && !is(Flag.LOST);
  }

  boolean isEmpty() {
    return local == NONE
        && base == NONE
        && remoteStamp == NONE
        && sending == NONE
        && !is(Flag.LIST);
  }

  private void setBase(long mark, long stamp) {
    if (mark != base) {
      long[] kept =
          Arrays.stream(former).filter(old -> old != mark).limit(MOST_FORMER - 1).toArray();
      former = base == NONE || base == local ? kept : Longs.concat(new long[] {base}, kept);
      flags.removeAll(Set.of(Flag.OURS, Flag.CONTESTED));
    }
    flags.remove(Flag.OUTSIDE);
    base = mark;
    baseStamp = stamp;
    fetched = NONE;
    sending = NONE;
    note = 0;
  }
}
