package coffer.core.history;

import coffer.core.shared.Tail;
import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import coffer.fs.History.Cause;
import coffer.fs.Kind;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One thing that this device did to the tree, or saw in it; docs/history-format.md has the stored
 * form.
 */
sealed interface Event {
  /** How a version is stored. */
  enum Form {
    /** It could not be. */
    NONE,
    COPY,
    /** The stored file itself, under another name. */
    LINK,
    /** Only the blocks that were overwritten. */
    BLOCKS
  }

  /** In microseconds since 1970. */
  long time();

  /** Before this, some changes may have gone unrecorded. */
  record Gap(long time) implements Event {}

  /** A restore began. */
  record Restoring(long time) implements Event {}

  record Made(long time, Spot at) implements Event {}

  /** {@code folder} is the id of the directory that moved, and empty for any other entry. */
  record Moved(long time, Spot from, Spot to, String folder) implements Event {}

  record FolderRemoved(long time, Spot at, String folder, int mode, ExtendedAttributes extended)
      implements Event {}

  /**
   * A file or link as it was until then.
   *
   * @param storedTime its stored file's modification time, where programs saw {@code modified}
   * @param base names its header and backing inode, which the versions in a chain of edits share
   * @param digest of the nonces of all its blocks, if only some of those are stored
   */
  record Kept(
      long time,
      Spot at,
      Kind kind,
      Cause cause,
      Form form,
      int mode,
      Timestamp modified,
      long storedSize,
      String base,
      String digest,
      Timestamp storedTime,
      ExtendedAttributes extended,
      Origin origin)
      implements Event {
    /** The digest of a version that was left on a remote store. */
    static final String REMOTE = "remote";

    boolean wasNotFetched() {
      return form == Form.NONE && digest.equals(REMOTE);
    }

    /** What its file in the store is called. */
    String file() {
      return HistoryStore.name(time);
    }
  }

  /**
   * What else is known of a version.
   *
   * @param fileId in a sealed vault, that of its file; else zero
   * @param version the journal's digest of it, or zero
   * @param saved when this device saved it, or zero
   * @param outside whether something else replaced it, some time before it was kept
   * @param passing whether it was kept only in case a snapshot holds it
   * @param tail stands for its last block, if the change began by appending
   */
  record Origin(
      long fileId,
      long version,
      long saved,
      boolean outside,
      boolean passing,
      @Nullable Tail tail) {
    static final Origin UNKNOWN = new Origin(0, 0, 0, false, false, null);

    static Origin readFrom(DataInput in) throws IOException {
      return new Origin(
          in.readLong(),
          in.readLong(),
          in.readLong(),
          in.readBoolean(),
          in.readBoolean(),
          in.readBoolean() ? Tail.readFrom(in) : null);
    }

    void writeTo(DataOutput out) throws IOException {
      out.writeLong(fileId);
      out.writeLong(version);
      out.writeLong(saved);
      out.writeBoolean(outside);
      out.writeBoolean(passing);
      out.writeBoolean(tail != null);
      if (tail != null) {
        tail.writeTo(out);
      }
    }
  }

  /** What was done from outside. Stored by its name. */
  enum Deed {
    MADE,
    CHANGED,
    MADE_OR_CHANGED,
    RENAMED,
    DELETED,
    /** The data of a change came, whenever its record did. */
    DELIVERED,
    /** Unless this device did it, with its history off or just before a crash. */
    UNRECORDED,
    /** The journal has it, and the vault's folder does not. */
    MISSING
  }

  /**
   * A change from outside. Only in the {@link Notes}.
   *
   * @param since the latest that it can have reached this device
   * @param who empty if no record says
   * @param folder the id of the directory that was there before, if that is known
   */
  record Arrived(long time, Spot at, long since, Deed deed, String who, String folder)
      implements Event {
    /** Stored as {@code who} if a record says only that it was not this device. */
    static final String ANOTHER = "another device";

    /** {@code who}, for a user. */
    String author() {
      return who.equals(ANOTHER) ? Messages.get("device.another") : who;
    }

    /** For a user: what it was, and where the version before it is. */
    String problem() {
      return switch (deed) {
        case MISSING -> Messages.get("outside.missing");
        case UNRECORDED -> Messages.get("outside.unrecorded");
        case MADE ->
            who.isEmpty() ? Messages.get("outside.made") : Messages.get("outside.madeBy", author());
        case RENAMED ->
            who.isEmpty()
                ? Messages.get("outside.renamed")
                : Messages.get("outside.renamedBy", author());
        case CHANGED ->
            who.isEmpty()
                ? Messages.get("outside.changed")
                : Messages.get("outside.changedBy", author());
        case DELETED ->
            who.isEmpty()
                ? Messages.get("outside.deleted")
                : Messages.get("outside.deletedBy", author());
        case MADE_OR_CHANGED, DELIVERED ->
            who.isEmpty()
                ? Messages.get("outside.madeOrChanged")
                : Messages.get("outside.madeOrChangedBy", author());
      };
    }
  }

  /**
   * An entry as this device found it or, if {@code own}, left it. Only in the {@link Notes}.
   *
   * @param at with no name, the directory's stored folder
   * @param since the latest that it can have come to be so
   */
  record Held(long time, Spot at, Fingerprint print, long since, long modified, boolean own)
      implements Event {}

  default void writeTo(DataOutput out) throws IOException {
    out.writeLong(time());
    switch (this) {
      case Gap _ -> out.writeByte(0);
      case Restoring _ -> out.writeByte(5);
      case Made made -> write(out, 1, made.at);
      case Moved moved -> {
        write(out, 2, moved.from);
        out.writeUTF(moved.to.directory());
        out.writeUTF(moved.to.name());
        out.writeUTF(moved.folder);
      }
      case FolderRemoved removed -> {
        write(out, removed.extended.isEmpty() ? 3 : 9, removed.at);
        out.writeUTF(removed.folder);
        out.writeInt(removed.mode);
        if (!removed.extended.isEmpty()) {
          write(out, removed.extended);
        }
      }
      case Arrived arrived -> {
        write(out, 6, arrived.at);
        out.writeLong(arrived.since);
        out.writeUTF(arrived.deed.name());
        out.writeUTF(arrived.who);
        out.writeUTF(arrived.folder);
      }
      case Held held -> {
        write(out, 7, held.at);
        out.writeLong(held.print.contents());
        out.writeLong(held.print.modified());
        out.writeLong(held.since);
        out.writeLong(held.modified);
        out.writeBoolean(held.own);
      }
      case Kept kept -> {
        boolean more =
            kept.origin.fileId() != 0
                || !kept.storedTime.equals(kept.modified)
                || !kept.extended.isEmpty()
                || !kept.origin.equals(Origin.UNKNOWN);
        write(out, more ? 8 : 4, kept.at);
        out.writeBoolean(kept.kind == Kind.LINK);
        out.writeUTF(kept.cause.name());
        out.writeUTF(kept.form.name());
        out.writeInt(kept.mode);
        out.writeLong(kept.modified.seconds());
        out.writeLong(kept.modified.nanos());
        out.writeLong(kept.storedSize);
        out.writeUTF(kept.base);
        out.writeUTF(kept.digest);
        if (more) {
          out.writeLong(kept.storedTime.seconds());
          out.writeLong(kept.storedTime.nanos());
          write(out, kept.extended);
          kept.origin.writeTo(out);
        }
      }
    }
  }

  static Event readFrom(DataInput in) throws IOException {
    long time = in.readLong();
    byte type = in.readByte();
    return switch (type) {
      case 0 -> new Gap(time);
      case 1 -> new Made(time, spot(in));
      case 2 -> new Moved(time, spot(in), spot(in), in.readUTF());
      case 3, 9 ->
          new FolderRemoved(
              time,
              spot(in),
              in.readUTF(),
              in.readInt(),
              type == 9 ? extended(in) : ExtendedAttributes.NONE);
      case 4, 8 -> kept(time, in, type == 8);
      case 5 -> new Restoring(time);
      case 6 ->
          new Arrived(
              time, spot(in), in.readLong(), named(Deed.class, in), in.readUTF(), in.readUTF());
      case 7 ->
          new Held(
              time,
              spot(in),
              new Fingerprint(in.readLong(), in.readLong()),
              in.readLong(),
              in.readLong(),
              in.readBoolean());
      default -> throw unknown();
    };
  }

  private static Kept kept(long time, DataInput in, boolean more) throws IOException {
    Spot at = spot(in);
    Kind kind = in.readBoolean() ? Kind.LINK : Kind.FILE;
    Cause cause = named(Cause.class, in);
    Form form = named(Form.class, in);
    int mode = in.readInt();
    Timestamp modified = new Timestamp(in.readLong(), in.readLong());
    return new Kept(
        time,
        at,
        kind,
        cause,
        form,
        mode,
        modified,
        in.readLong(),
        in.readUTF(),
        in.readUTF(),
        more ? new Timestamp(in.readLong(), in.readLong()) : modified,
        more ? extended(in) : ExtendedAttributes.NONE,
        more ? Origin.readFrom(in) : Origin.UNKNOWN);
  }

  private static ExtendedAttributes extended(DataInput in) throws IOException {
    byte[] bytes = new byte[in.readUnsignedShort()];
    in.readFully(bytes);
    return ExtendedAttributes.parse(ByteBuffer.wrap(bytes)).orElseThrow(Event::unknown);
  }

  private static void write(DataOutput out, ExtendedAttributes extended) throws IOException {
    byte[] bytes = extended.toBytes();
    out.writeShort(bytes.length);
    out.write(bytes);
  }

  private static void write(DataOutput out, int type, Spot at) throws IOException {
    out.writeByte(type);
    out.writeUTF(at.directory());
    out.writeUTF(at.name());
  }

  private static <E extends Enum<E>> E named(Class<E> type, DataInput in) throws IOException {
    try {
      return Enum.valueOf(type, in.readUTF());
    } catch (IllegalArgumentException _) {
      throw unknown();
    }
  }

  private static IOException unknown() {
    return new IOException(Messages.get("history.unknownEvent"));
  }

  private static Spot spot(DataInput in) throws IOException {
    return new Spot(in.readUTF().intern(), in.readUTF());
  }
}
