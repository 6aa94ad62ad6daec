package coffer.cli;

import coffer.attest.Policy;
import coffer.attest.Policy.Term;
import coffer.attest.Refusal;
import coffer.vault.VaultException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a new device has to prove. */
final class AttestationOptions {
  private static final int MAX_FILE = 1 << 20;

  @Option(
      names = "--tpm-root",
      paramLabel = "FILE",
      description = "Require a TPM that a certificate in FILE vouches for. May be repeated.")
  private List<Path> tpmRoots = new ArrayList<>();

  @Option(
      names = "--tpm-pcr",
      paramLabel = "N=HEX",
      description = "Require this SHA-256 value of PCR N. Several for one PCR are alternatives.")
  private List<String> pcrs = new ArrayList<>();

  @Option(
      names = "--sgx-measurement",
      paramLabel = "HEX",
      description = "Permit the enclave with this MRENCLAVE. May be repeated.")
  private List<String> measurements = new ArrayList<>();

  @Option(
      names = "--sgx-signer",
      paramLabel = "HEX",
      description = "Permit Coffer's enclaves with this MRSIGNER. May be repeated.")
  private List<String> signers = new ArrayList<>();

  @Option(
      names = "--sgx-min-version",
      paramLabel = "N",
      description = "The lowest ISVSVN that an enclave may have.")
  private @Nullable String minVersion;

  @Option(
      names = "--sgx-tcb",
      paramLabel = "STATE",
      description = "Permit platforms in this state besides UpToDate, such as SWHardeningNeeded.")
  private List<String> tcbStates = new ArrayList<>();

  @Option(
      names = "--sgx-root",
      paramLabel = "FILE",
      description = "Trust this root certificate in place of Intel's. For testing.")
  private @Nullable Path sgxRoot;

  /** The result may still be incomplete: see {@link #checked}. */
  Policy addedTo(Policy policy) throws VaultException {
    Policy more = withFiles(policy, Term.TPM_ROOT, tpmRoots);
    more = withFiles(more, Term.SGX_ROOT, Optional.ofNullable(sgxRoot).stream().toList());
    more = with(more, "--tpm-pcr", Term.TPM_PCR, pcrs);
    more = with(more, "--sgx-measurement", Term.SGX_MEASUREMENT, measurements);
    more = with(more, "--sgx-signer", Term.SGX_SIGNER, signers);
    more = with(more, "--sgx-tcb", Term.SGX_TCB, tcbStates);
    return with(
        more,
        "--sgx-min-version",
        Term.SGX_MIN_VERSION,
        Optional.ofNullable(minVersion).stream().toList());
  }

  static Policy checked(Policy policy) throws VaultException {
    try {
      return policy.checked();
    } catch (Refusal e) {
      throw Coffer.misuse(e.getMessage());
    }
  }

  static byte[] read(Path file) throws VaultException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_FILE);
      if (bytes.length == MAX_FILE) {
        throw Coffer.misuse(file + " is too large to be the right file.");
      }
      return bytes;
    } catch (IOException e) {
      throw VaultException.cannot("read " + file, e);
    }
  }

  private static Policy with(Policy policy, String option, Term term, List<String> values)
      throws VaultException {
    Policy more = policy;
    try {
      for (String value : values) {
        more = more.with(term, value);
      }
      return more;
    } catch (Refusal e) {
      throw Coffer.misuse(option + ": " + e.getMessage());
    }
  }

  private static Policy withFiles(Policy policy, Term term, List<Path> files)
      throws VaultException {
    Policy more = policy;
    for (Path file : files) {
      try {
        more = more.withCertificates(term, read(file));
      } catch (Refusal e) {
        throw Coffer.misuse(file + ": " + e.getMessage());
      }
    }
    return more;
  }
}
