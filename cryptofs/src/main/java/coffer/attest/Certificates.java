package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.internal.ByteOrderMark;
import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;

/** X.509, as the JDK reads it. */
final class Certificates {
  private Certificates() {}

  /** Up to whatever is none: chips pad theirs. */
  static List<X509Certificate> leading(byte[] bytes) {
    List<X509Certificate> found = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (var in = new ByteArrayInputStream(bytes); in.available() > 0; ) {
        found.add((X509Certificate) factory.generateCertificate(in));
      }
    } catch (CertificateException _) {
      // The caller refuses too few.
    }
    return found;
  }

  /** All that a user's file holds. */
  static List<X509Certificate> inFile(byte[] bytes) throws Refusal {
    try {
      // Behind a byte-order mark, the JDK would pass over the first certificate in silence.
      var found =
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(unmarked(bytes)));
      if (found.size()
          < Splitter.on("-----BEGIN CERT").splitToList(new String(unmarked(bytes), UTF_8)).size()
              - 1) {
        throw new Refusal(Messages.get("certificates.cutShort"));
      }
      if (!found.isEmpty()) {
        return found.stream().map(X509Certificate.class::cast).toList();
      }
    } catch (CertificateException _) {
      // The same advice holds.
    }
    throw new Refusal(Messages.get("certificates.unreadable"));
  }

  /** A file with a byte-order mark is text, which this gives as plain UTF-8. */
  static byte[] unmarked(byte[] file) {
    ByteBuffer text = ByteBuffer.wrap(file);
    Charset charset = ByteOrderMark.skip(text);
    return text.position() == 0 ? file : charset.decode(text).toString().getBytes(UTF_8);
  }

  static byte[] der(X509Certificate certificate) {
    try {
      return certificate.getEncoded();
    } catch (CertificateEncodingException e) {
      throw new IllegalStateException("It was read from that encoding", e);
    }
  }

  /** Its SHA-256, in hex. */
  static String fingerprint(X509Certificate certificate) {
    return Hashing.sha256().hashBytes(der(certificate)).toString();
  }

  static String subject(X509Certificate certificate) {
    return Refusal.quoted(certificate.getSubjectX500Principal().getName());
  }
}
