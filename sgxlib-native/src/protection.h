// Where a device's secret comes from, and which enclave takes it. Each function may throw a
// Problem or a status.
#pragma once

#include <cstdint>
#include <vector>

#include "enclaves.h"

namespace coffer::host {

// The codes of coffer.sgx.Protection, which slots store.
enum class Protection : uint32_t { kSoftware = 1, kTpm, kSgx, kSgxSimulated };

const Ecalls& enclave_of(Protection protection);

// Fails unless the protection works on this computer.
void probe(Protection protection);

// Makes a device secret, and returns what a slot stores of it. A TPM's takes the password too.
std::vector<uint8_t> new_device(Protection protection);
std::vector<uint8_t> new_tpm_device(const uint8_t stretched[COFFER_KEY_SIZE]);

// Turns that back into what the enclave takes. `factors` has the stretched password already.
void fetch_device(Protection protection, const std::vector<uint8_t>& stored,
                  coffer_factors& factors);

}  // namespace coffer::host
