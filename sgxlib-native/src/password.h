// What happens to a password before the enclave sees anything of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "coffer/ecalls.h"
#include "wiped.h"

namespace coffer::host {

struct Cost {
  uint32_t memory_kib;
  uint32_t passes;
  uint32_t lanes;
};

// Argon2id, version 1.3. Refuses a cost far above any that Coffer writes.
coffer_status stretch(const Wiped<uint8_t>& password, const std::vector<uint8_t>& salt, Cost cost,
                      uint8_t stretched[COFFER_KEY_SIZE]);

// Unicode NFC over UTF-16. The JDK's normalizer would leave the password in a String.
Wiped<uint16_t> compose(const Wiped<uint16_t>& text);

}  // namespace coffer::host
