package coffer.mount.fuse;

import java.nio.ByteBuffer;

/** The JNI library in src/main/cpp; worker.h explains it. */
final class Native {
  static final int ARGUMENTS = 13;
  static final int ENTRY_FIELDS = 15;

  static {
    System.loadLibrary("coffer_fuse");
  }

  private Native() {}

  /** Calling it runs the initializer above. */
  static void load() {}

  /** Returns a session; or zero, with libfuse's message in {@code error[0]}. */
  static native long mount(byte[] path, byte[] options, byte[][] error);

  /** Mounts and unmounts. If it returns false, {@code error} is as above. */
  static native boolean tryMount(byte[] path, byte[] options, byte[][] error);

  static native long newWorker(long session);

  /** Has the kernel forget those that nothing uses. Returns false if it is too old for that. */
  static native boolean prune(long session, long[] nodes);

  /** Has the kernel ask again for a node's attributes. */
  static native void expireAttributes(long session, long node);

  /** Makes a call on the mount, on a thread that may. Returns whether it had its effect. */
  static native boolean announce(int call, byte[] mountPoint, byte[] path);

  static native void leaveTerminal();

  static native int receive(long worker, long[] arguments);

  static native int thread(long worker);

  static native byte[] name(long worker, int index);

  static native ByteBuffer data(long worker);

  static native long[] forgotten(long worker);

  static native int replyError(long worker, int errno);

  static native int replyEntry(long worker, long[] fields);

  static native int replyAttributes(long worker, long[] fields);

  static native int replyCreated(long worker, long[] fields, long file, boolean uncached);

  static native int replyOpened(long worker, long file, boolean keepCache);

  static native int replyWritten(long worker, int count);

  static native int replyData(long worker, ByteBuffer buffer, int start, int size);

  static native int replyLink(long worker, byte[] target);

  static native int replyBytes(long worker, byte[] value);

  static native int replySize(long worker, int size);

  static native int replySpace(long worker, long[] fields);

  static native boolean addToListing(long worker, byte[] name, long[] fields, long next);

  static native int replyListing(long worker);
}
