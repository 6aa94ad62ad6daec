package coffer.witness.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Reads a certificate chain and its key from PEM files. */
public final class Tls {
  private static final Pattern KEY =
      Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]+)-----END PRIVATE KEY-----");

  private Tls() {}

  /** A {@link GeneralSecurityException} has a message for the user. */
  public static SSLContext read(Path chainFile, Path keyFile)
      throws IOException, GeneralSecurityException {
    Certificate[] chain = chain(chainFile);
    Matcher pem = KEY.matcher(Files.readString(keyFile, ISO_8859_1));
    if (!pem.find()) {
      throw new GeneralSecurityException(
          keyFile
              + " holds no unencrypted key in PKCS #8. Convert it with `openssl pkcs8 -topk8"
              + " -nocrypt`.");
    }
    PrivateKey key;
    try {
      key = keyOf(chain[0].getPublicKey(), Base64.getMimeDecoder().decode(pem.group(1)));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new GeneralSecurityException(
          "%s is not the key of the first certificate in %s. Give a pair that belongs together."
              .formatted(keyFile, chainFile),
          e);
    }
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    store.setKeyEntry("witness", key, new char[0], chain);
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(store, new char[0]);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    return context;
  }

  private static Certificate[] chain(Path file) throws IOException, GeneralSecurityException {
    var in = new ByteArrayInputStream(Files.readAllBytes(file));
    try {
      var chain = CertificateFactory.getInstance("X.509").generateCertificates(in);
      if (!chain.isEmpty()) {
        return chain.toArray(Certificate[]::new);
      }
    } catch (GeneralSecurityException _) {
      // As below.
    }
    throw new GeneralSecurityException(
        file + " is not a chain of certificates. Give one in PEM, with the server's own first.");
  }

  private static PrivateKey keyOf(PublicKey certified, byte[] encoded)
      throws GeneralSecurityException {
    String kind = certified.getAlgorithm();
    PrivateKey key = KeyFactory.getInstance(kind).generatePrivate(new PKCS8EncodedKeySpec(encoded));
    Signature trial =
        Signature.getInstance(
            switch (kind) {
              case "EC" -> "SHA256withECDSA";
              case "RSA" -> "SHA256withRSA";
              default -> kind;
            });
    trial.initSign(key);
    byte[] signature = trial.sign();
    trial.initVerify(certified);
    if (!trial.verify(signature)) {
      throw new GeneralSecurityException("another key");
    }
    return key;
  }
}
