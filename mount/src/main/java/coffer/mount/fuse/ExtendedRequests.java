package coffer.mount.fuse;

import coffer.fs.CryptoFileSystem;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.NameBytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Requests on extended attributes. The kernel lets only one at a time change a node's. */
record ExtendedRequests(CryptoFileSystem fs) {
  private static final long ONLY_NEW = 1;
  private static final long ONLY_EXISTING = 2;

  void get(Request request) throws IOException {
    String name = name(request);
    if (!(fs.node(request.node()).extendedAttributes().get(name) instanceof byte[] value)) {
      throw new PosixException(Errno.ENODATA);
    }
    request.replyBytes(value, request.number(0));
  }

  void list(Request request) throws IOException {
    requireKept();
    ByteArrayOutputStream names = new ByteArrayOutputStream();
    for (String name : fs.node(request.node()).extendedAttributes().names()) {
      names.writeBytes(NameBytes.encode(name));
      names.write(0);
    }
    request.replyBytes(names.toByteArray(), request.number(0));
  }

  void set(Request request) throws IOException {
    String name = name(request);
    ByteBuffer data = request.data();
    byte[] value = new byte[data.remaining()];
    data.get(value);
    Node node = fs.node(request.node());
    ExtendedAttributes had = node.extendedAttributes();
    boolean exists = had.get(name) != null;
    if ((request.number(0) & (exists ? ONLY_NEW : ONLY_EXISTING)) != 0) {
      throw new PosixException(exists ? Errno.EEXIST : Errno.ENODATA);
    }
    ExtendedAttributes now = had.with(name, value);
    if (!now.equals(had)) {
      node.setExtendedAttributes(now);
    }
    request.replyOk();
  }

  void remove(Request request) throws IOException {
    String name = name(request);
    Node node = fs.node(request.node());
    ExtendedAttributes had = node.extendedAttributes();
    if (had.get(name) == null) {
      throw new PosixException(Errno.ENODATA);
    }
    node.setExtendedAttributes(had.without(name));
    request.replyOk();
  }

  /** With this answer for ACLs and labels, programs such as ls ask only once for a mount. */
  private String name(Request request) throws PosixException {
    requireKept();
    String name = request.name(0);
    if (!name.startsWith(ExtendedAttributes.PREFIX)) {
      throw new PosixException(Errno.EOPNOTSUPP);
    }
    return name;
  }

  /** The kernel tells programs EOPNOTSUPP, and does not ask again. */
  private void requireKept() throws PosixException {
    if (!fs.keepsAttributes()) {
      throw new PosixException(Errno.ENOSYS);
    }
  }
}
