package coffer.attest;

import coffer.sgx.internal.Messages;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertStore;
import java.security.cert.CertificateParsingException;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.PKIXCertPathBuilderResult;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.stream.Collectors;

/** A TPM maker's word that a key is inside one of its chips. */
record Endorsement(X509Certificate certificate, List<X509Certificate> issuers) {
  private static final String ENDORSEMENT_USAGE = "2.23.133.8.1";
  private static final String TPM_MAKER = "2.23.133.2.1=";
  private static final int MOST_ISSUERS = 8;
  private static final int DIRECTORY_NAME = 4;

  static Endorsement in(Evidence offer) throws Refusal {
    List<X509Certificate> own = Certificates.leading(offer.part("certificate"));
    if (own.isEmpty()) {
      throw new Refusal(Messages.get("endorsement.unreadable"));
    }
    return new Endorsement(
        own.getFirst(),
        Certificates.leading(offer.part("issuers")).stream().limit(MOST_ISSUERS).toList());
  }

  String fingerprint() {
    return Certificates.fingerprint(certificate);
  }

  String issuer() {
    return Refusal.quoted(certificate.getIssuerX500Principal().getName());
  }

  /** The one of {@code roots} that vouches for it. No revocation list is fetched. */
  X509Certificate rootAmong(List<X509Certificate> roots, Instant now) throws Refusal {
    try {
      if (!isOfATpm()) {
        throw new Refusal(Messages.get("endorsement.notOfTpm"));
      }
      X509CertSelector target = new X509CertSelector();
      target.setCertificate(certificate);
      var parameters =
          new PKIXBuilderParameters(
              roots.stream().map(root -> new TrustAnchor(root, null)).collect(Collectors.toSet()),
              target);
      List<X509Certificate> offered = new ArrayList<>(issuers);
      offered.add(certificate);
      parameters.addCertStore(
          CertStore.getInstance("Collection", new CollectionCertStoreParameters(offered)));
      parameters.setRevocationEnabled(false);
      parameters.setPolicyQualifiersRejected(false);
      parameters.setDate(Date.from(now));
      var path = (PKIXCertPathBuilderResult) CertPathBuilder.getInstance("PKIX").build(parameters);
      return path.getTrustAnchor().getTrustedCert();
    } catch (GeneralSecurityException _) {
      throw new Refusal(Messages.get("endorsement.untrusted", issuer()));
    }
  }

  /** A maker's root may sign other things too, whose keys are in no chip. */
  private boolean isOfATpm() throws CertificateParsingException {
    List<String> usages = certificate.getExtendedKeyUsage();
    return certificate.getBasicConstraints() < 0
        && (usages != null
            ? usages.contains(ENDORSEMENT_USAGE)
            : certificate.getSubjectAlternativeNames() instanceof Collection<List<?>> names
                && names.stream()
                    .anyMatch(
                        name ->
                            name.get(0).equals(DIRECTORY_NAME)
                                && name.get(1).toString().contains(TPM_MAKER)));
  }
}
