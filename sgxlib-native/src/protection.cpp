#include "protection.h"

#include <algorithm>

#include "problem.h"
#include "tpm.h"
#include "wiped.h"

namespace coffer::host {

const Ecalls& enclave_of(Protection protection) {
  if (protection == Protection::kSgx) {
    return hardware_enclave();
  }
  if (protection == Protection::kSgxSimulated) {
    return simulated_enclave();
  }
  require(protection == Protection::kSoftware || protection == Protection::kTpm);
  return library_enclave();
}

void probe(Protection protection) {
  enclave_of(protection);
  if (protection == Protection::kTpm) {
    tpm::probe(tpm::configured());
  }
}

std::vector<uint8_t> new_device(Protection protection) {
  require(protection != Protection::kTpm);
  Wiped<coffer_device> made(1);
  check(enclave_of(protection).new_device(made.data()));
  return {made.data()->bytes, made.data()->bytes + made.data()->size};
}

std::vector<uint8_t> new_tpm_device(const uint8_t* stretched) {
  Wiped<coffer_device> made(1);
  check(library_enclave().new_device(made.data()));
  return tpm::seal(tpm::configured(), made.data()->bytes, stretched);
}

void fetch_device(Protection protection, const std::vector<uint8_t>& stored,
                  coffer_factors& factors) {
  coffer_device& device = factors.device;
  if (protection == Protection::kTpm) {
    device.size = COFFER_KEY_SIZE;
    tpm::unseal(tpm::configured(), stored, factors.stretched_password, device.bytes);
    return;
  }
  require(stored.size() <= sizeof device.bytes);
  device.size = static_cast<uint32_t>(stored.size());
  std::copy(stored.begin(), stored.end(), device.bytes);
}

}  // namespace coffer::host
