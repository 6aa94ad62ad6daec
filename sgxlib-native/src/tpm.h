// A device secret as a sealed object of a TPM 2.0. Each function fails with a Problem.
//
// `tcti` names the TPM as tpm2-tss does, such as "device:/dev/tpmrm0". Nothing is stored in the
// chip or left loaded in it, and no call counts towards its lockout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coffer/ecalls.h"

namespace coffer::host::tpm {

// COFFER_TPM, or else the kernel's resource manager. "none" is no TPM at all.
std::string configured();

// Fails unless the TPM can hold a secret.
void probe(const std::string& tcti);

// Returns a blob that this TPM has just been seen to open.
std::vector<uint8_t> seal(const std::string& tcti, const uint8_t secret[COFFER_KEY_SIZE]);

void unseal(const std::string& tcti, const std::vector<uint8_t>& blob,
            uint8_t secret[COFFER_KEY_SIZE]);

}  // namespace coffer::host::tpm
