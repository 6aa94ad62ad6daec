#include "tpm_evidence.h"

#include <openssl/sha.h>

#include <algorithm>
#include <string_view>

#include "tpm_connection.h"

namespace coffer::host::tpm {
namespace {

// The indices and templates are those of the TCG's EK Credential Profile.
constexpr TPM2_HANDLE kRsaCertificate = 0x01c00002;
constexpr TPM2_HANDLE kP256Certificate = 0x01c0000a;
constexpr TPM2_HANDLE kP384Certificate = 0x01c00016;
constexpr TPM2_HANDLE kFirstIssuers = 0x01c00100;
constexpr TPM2_HANDLE kMostIssuerIndices = 8;
constexpr TPM2B_DIGEST kPolicyA{32,
                                {0x83, 0x71, 0x97, 0x67, 0x44, 0x84, 0xb3, 0xf8, 0x1a, 0x90, 0xcc,
                                 0x8d, 0x46, 0xa5, 0xd7, 0x24, 0xfd, 0x52, 0xd7, 0x6e, 0x06, 0x52,
                                 0x0b, 0x64, 0xf2, 0xa1, 0xda, 0x1b, 0x33, 0x14, 0x69, 0xaa}};
constexpr TPM2B_DIGEST kPolicyB384{
    48, {0xb2, 0x6e, 0x7d, 0x28, 0xd1, 0x1a, 0x50, 0xbc, 0x53, 0xd8, 0x82, 0xbc,
         0xf5, 0xfd, 0x3a, 0x1a, 0x07, 0x41, 0x48, 0xbb, 0x35, 0xd3, 0xb4, 0xe4,
         0xcb, 0x1c, 0x0a, 0xd9, 0xbd, 0xe4, 0x19, 0xca, 0xcb, 0x47, 0xba, 0x09,
         0x69, 0x96, 0x46, 0x15, 0x0f, 0x9f, 0xc0, 0x00, 0xf3, 0xf8, 0x0e, 0x12}};

constexpr uint16_t kPiece = 512;  // of an index; every chip reads that much at once
constexpr unsigned kPcrs = 16;
constexpr unsigned kFilesPcr = 10;  // The kernel extends it as files are opened, so it is left out.
constexpr std::string_view kQuoteLabel = "coffer/1 tpm quote";

// Empty if there is no such index.
Bytes read_index(Connection& tpm, TPM2_HANDLE handle) {
  const ESYS_TR index = tpm.find(handle);
  if (index == kNone) {
    return {};
  }
  Returned<TPM2B_NV_PUBLIC> about;
  expect(tss().Esys_NV_ReadPublic(tpm.esys(), index, kNone, kNone, kNone, &about.value, nullptr));
  const TPMS_NV_PUBLIC& area = about.value->nvPublic;
  constexpr TPMA_NV readable = TPMA_NV_AUTHREAD | TPMA_NV_NO_DA;
  const ESYS_TR authority = (area.attributes & readable) == readable ? index : ESYS_TR_RH_OWNER;
  Bytes all;
  while ((area.attributes & TPMA_NV_WRITTEN) != 0 && all.size() < area.dataSize) {
    const auto at = static_cast<uint16_t>(all.size());
    const uint16_t size = std::min(kPiece, static_cast<uint16_t>(area.dataSize - at));
    Returned<TPM2B_MAX_NV_BUFFER> piece;
    expect(tss().Esys_NV_Read(tpm.esys(), authority, index, ESYS_TR_PASSWORD, kNone, kNone, size,
                              at, &piece.value));
    all.insert(all.end(), piece.value->buffer, piece.value->buffer + size);
  }
  return all;
}

// P-256 comes first, since a chip takes many seconds to derive an RSA key.
TPM2_HANDLE certificate_index(Connection& tpm) {
  for (const TPM2_HANDLE index : {kP256Certificate, kRsaCertificate, kP384Certificate}) {
    if (tpm.find(index) != kNone) {
      return index;
    }
  }
  throw Problem{Problem::kUnusable, say("tpm.noCertificate")};
}

TPM2B_PUBLIC endorsement_template(TPM2_HANDLE certificate) {
  TPM2B_PUBLIC key = key_template(certificate == kRsaCertificate ? TPM2_ALG_RSA : TPM2_ALG_ECC,
                                  TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_ADMINWITHPOLICY |
                                      TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT);
  TPMT_PUBLIC& area = key.publicArea;
  area.authPolicy = kPolicyA;
  if (certificate == kRsaCertificate) {
    area.unique.rsa.size = 256;
  } else if (certificate == kP256Certificate) {
    area.unique.ecc.x.size = 32;
    area.unique.ecc.y.size = 32;
  } else {
    area.nameAlg = TPM2_ALG_SHA384;
    area.objectAttributes |= TPMA_OBJECT_USERWITHAUTH;
    area.authPolicy = kPolicyB384;
    area.parameters.eccDetail.symmetric.keyBits.aes = 256;
    area.parameters.eccDetail.curveID = TPM2_ECC_NIST_P384;
  }
  return key;
}

void expect_endorsement(TSS2_RC code) {
  if (is(code, TPM2_RC_BAD_AUTH)) {
    throw Problem{Problem::kUnusable, say("tpm.endorsementPassword")};
  }
  expect(code);
}

ESYS_TR attestation_key(Connection& tpm, const RequestId& request) {
  constexpr TPMA_OBJECT attributes = TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_USERWITHAUTH |
                                     TPMA_OBJECT_NODA | TPMA_OBJECT_RESTRICTED |
                                     TPMA_OBJECT_SIGN_ENCRYPT;
  const auto make_unique = [&](auto& field) {
    field.size = static_cast<uint16_t>(request.size());
    std::copy(request.begin(), request.end(), field.buffer);
  };
  TPM2B_PUBLIC wanted = key_template(TPM2_ALG_ECC, attributes);
  wanted.publicArea.parameters.eccDetail.scheme = {TPM2_ALG_ECDSA, {{TPM2_ALG_SHA256}}};
  make_unique(wanted.publicArea.unique.ecc.x);
  ESYS_TR key = kNone;
  TSS2_RC code = tpm.derive(ESYS_TR_RH_ENDORSEMENT, wanted, key);
  if (lacks_algorithm(code)) {
    wanted = key_template(TPM2_ALG_RSA, attributes);
    wanted.publicArea.parameters.rsaDetail.scheme = {TPM2_ALG_RSASSA, {{TPM2_ALG_SHA256}}};
    make_unique(wanted.publicArea.unique.rsa);
    code = tpm.derive(ESYS_TR_RH_ENDORSEMENT, wanted, key);
  }
  expect_endorsement(code);
  return key;
}

// Empty if the credential does not open.
Bytes activate(Connection& tpm, ESYS_TR key, const Bytes& credential) {
  TPM2B_ID_OBJECT object{};
  TPM2B_ENCRYPTED_SECRET seed{};
  size_t at = 0;
  if (tss().Tss2_MU_TPM2B_ID_OBJECT_Unmarshal(credential.data(), credential.size(), &at, &object) !=
          0 ||
      tss().Tss2_MU_TPM2B_ENCRYPTED_SECRET_Unmarshal(credential.data(), credential.size(), &at,
                                                     &seed) != 0) {
    return {};
  }
  const TPM2_HANDLE certificate = certificate_index(tpm);
  ESYS_TR endorsement = kNone;
  expect_endorsement(
      tpm.derive(ESYS_TR_RH_ENDORSEMENT, endorsement_template(certificate), endorsement));
  ESYS_TR authority = ESYS_TR_PASSWORD;
  if (certificate != kP384Certificate) {
    authority = tpm.start_session(TPM2_SE_POLICY, kNone);
    expect(tss().Esys_PolicySecret(tpm.esys(), ESYS_TR_RH_ENDORSEMENT, authority, ESYS_TR_PASSWORD,
                                   kNone, kNone, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
  }
  Returned<TPM2B_DIGEST> secret;
  try {
    expect(tss().Esys_ActivateCredential(tpm.esys(), key, endorsement, ESYS_TR_PASSWORD, authority,
                                         kNone, &object, &seed, &secret.value));
  } catch (const Fault&) {
    return {};  // Chips differ in the error that they give for another's credential.
  }
  return {secret.value->buffer, secret.value->buffer + secret.value->size};
}

// Adds to `values` those of the SHA-256 bank, which an old chip may have turned off.
TPML_PCR_SELECTION read_pcrs(Connection& tpm, Bytes& values) {
  TPML_PCR_SELECTION all{1, {{TPM2_ALG_SHA256, 3, {}}}};
  for (unsigned pcr = 0; pcr < kPcrs; ++pcr) {
    const auto bit = static_cast<uint8_t>(1U << pcr % 8);
    TPML_PCR_SELECTION one{1, {{TPM2_ALG_SHA256, 3, {}}}};
    one.pcrSelections[0].pcrSelect[pcr / 8] = bit;
    Returned<TPML_DIGEST> read;
    expect(
        tss().Esys_PCR_Read(tpm.esys(), kNone, kNone, kNone, &one, nullptr, nullptr, &read.value));
    if (pcr != kFilesPcr && read.value->count == 1) {
      const TPM2B_DIGEST& value = read.value->digests[0];
      values.insert(values.end(), value.buffer, value.buffer + value.size);
      all.pcrSelections[0].pcrSelect[pcr / 8] |= bit;
    }
  }
  return all;
}

}  // namespace

std::array<Bytes, 3> offer(const std::string& tcti, const RequestId& request) {
  Connection tpm(tcti);
  Bytes certificate = read_index(tpm, certificate_index(tpm));
  Bytes issuers;
  for (TPM2_HANDLE next = 0; next < kMostIssuerIndices; ++next) {
    const Bytes part = read_index(tpm, kFirstIssuers + next);
    issuers.insert(issuers.end(), part.begin(), part.end());
  }
  Bytes key;
  put(key, tss().Tss2_MU_TPM2B_PUBLIC_Marshal, tpm.public_part_of(attestation_key(tpm, request)));
  return {std::move(certificate), std::move(issuers), std::move(key)};
}

std::array<Bytes, 3> answer(const std::string& tcti, const RequestId& request,
                            const Bytes& credential) {
  Connection tpm(tcti);
  const ESYS_TR key = attestation_key(tpm, request);
  const Bytes secret = activate(tpm, key, credential);
  if (secret.empty()) {
    return {};
  }
  Bytes bound(kQuoteLabel.begin(), kQuoteLabel.end());
  bound.insert(bound.end(), request.begin(), request.end());
  bound.insert(bound.end(), secret.begin(), secret.end());
  TPM2B_DATA nonce{SHA256_DIGEST_LENGTH, {}};
  succeed(SHA256(bound.data(), bound.size(), nonce.buffer) != nullptr);

  Bytes values;
  const TPML_PCR_SELECTION pcrs = read_pcrs(tpm, values);
  const TPMT_SIG_SCHEME the_keys{TPM2_ALG_NULL, {}};
  Returned<TPM2B_ATTEST> quoted;
  Returned<TPMT_SIGNATURE> signed_with;
  expect(tss().Esys_Quote(tpm.esys(), key, ESYS_TR_PASSWORD, kNone, kNone, &nonce, &the_keys, &pcrs,
                          &quoted.value, &signed_with.value));
  Bytes signature;
  put(signature, tss().Tss2_MU_TPMT_SIGNATURE_Marshal, *signed_with.value);
  return {Bytes(quoted.value->attestationData, quoted.value->attestationData + quoted.value->size),
          std::move(signature), std::move(values)};
}

}  // namespace coffer::host::tpm
