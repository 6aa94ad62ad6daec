package coffer.mount.fuse;

/** The requests, in the order of worker.h, each with its numbered arguments. */
enum Operation {
  /** The mount is gone. */
  NONE,
  LOOKUP,
  FORGET,
  GET_ATTRIBUTES,
  /** Handle, mode, uid, gid and size, each -1 if absent; then both times as seconds and nanos. */
  SET_ATTRIBUTES,
  READ_LINK,
  /** Mode. */
  MAKE_NODE,
  /** Mode. */
  MAKE_DIRECTORY,
  UNLINK,
  REMOVE_DIRECTORY,
  /** Its second name is the target. */
  SYMLINK,
  /** New parent, flags. Its second name is the new one. */
  RENAME,
  /** The node that gets the name. */
  LINK,
  /** Whether to write, whether to truncate. */
  OPEN,
  /** Mode, whether exclusive. */
  CREATE,
  /** Handle, offset, size. */
  READ,
  /** Handle, offset, whether it has to be durable. */
  WRITE,
  /** Handle, offset, size, mode. */
  ALLOCATE,
  /** Handle, whether data only. */
  SYNC,
  /** Handle. */
  RELEASE,
  OPEN_DIRECTORY,
  /** Handle, offset. */
  READ_DIRECTORY,
  SYNC_DIRECTORY,
  /** Handle. */
  RELEASE_DIRECTORY,
  /** Handle, offset and size; then the source's handle and offset. */
  COPY_RANGE,
  /** The room for the value; zero asks for its size. */
  GET_EXTENDED,
  /** Flags. Its data is the value. */
  SET_EXTENDED,
  /** The room for the names; zero asks for their size. */
  LIST_EXTENDED,
  REMOVE_EXTENDED,
  STATFS;

  /** Desktops poll every mount with the others, which must not keep an idle vault open. */
  boolean isUse() {
    return switch (this) {
      case LOOKUP,
          FORGET,
          GET_ATTRIBUTES,
          GET_EXTENDED,
          LIST_EXTENDED,
          STATFS,
          OPEN_DIRECTORY,
          RELEASE_DIRECTORY ->
          false;
      default -> true;
    };
  }

  /** Whether it needs no file to be open already. A look at attributes is left out. */
  boolean startsSomething() {
    return switch (this) {
      case LOOKUP,
          READ_LINK,
          MAKE_NODE,
          MAKE_DIRECTORY,
          UNLINK,
          REMOVE_DIRECTORY,
          SYMLINK,
          RENAME,
          LINK,
          OPEN,
          CREATE,
          OPEN_DIRECTORY ->
          true;
      default -> false;
    };
  }
}
