// What a TPM can prove to another computer, which coffer.attest checks. Each function fails with a
// Problem, and stores nothing in the chip.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace coffer::host::tpm {

using Bytes = std::vector<uint8_t>;
using RequestId = std::array<uint8_t, 32>;

// The endorsement certificate, the issuers' certificates that the chip holds, and the TPM2B_PUBLIC
// of an attestation key that is derived for this request alone.
std::array<Bytes, 3> offer(const std::string& tcti, const RequestId& request);

// Activates a credential (a TPM2B_ID_OBJECT, then a TPM2B_ENCRYPTED_SECRET), and quotes the PCRs
// over its secret. Returns the TPMS_ATTEST, its TPMT_SIGNATURE, and the values that it covers.
// All three are empty if the credential is not for this chip and this request's key.
std::array<Bytes, 3> answer(const std::string& tcti, const RequestId& request,
                            const Bytes& credential);

}  // namespace coffer::host::tpm
