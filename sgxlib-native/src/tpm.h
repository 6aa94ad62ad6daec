// A device secret as a sealed object of a TPM 2.0. Each function fails with a Problem.
//
// `tcti` names the TPM as tpm2-tss does, such as "device:/dev/tpmrm0". Nothing is left loaded in
// the chip, and no call counts towards its lockout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coffer/ecalls.h"

namespace coffer::host::tpm {

// COFFER_TPM, or else the kernel's resource manager. "none" is no TPM at all.
std::string configured();

// Fails unless the TPM can hold a secret. It changes nothing.
void probe(const std::string& tcti);

// Returns a blob that this TPM has just been seen to open. Where the chip can count wrong
// passwords, the blob needs `stretched` too, and holds a counter until it is released.
std::vector<uint8_t> seal(const std::string& tcti, const uint8_t secret[COFFER_KEY_SIZE],
                          const uint8_t stretched[COFFER_KEY_SIZE]);

// A wrong password that the chip has counted is COFFER_WRONG_SECRET.
void unseal(const std::string& tcti, const std::vector<uint8_t>& blob,
            const uint8_t stretched[COFFER_KEY_SIZE], uint8_t secret[COFFER_KEY_SIZE]);

// Frees a blob's counter, after which no copy of the blob opens.
void release(const std::string& tcti, const std::vector<uint8_t>& blob);

}  // namespace coffer::host::tpm
