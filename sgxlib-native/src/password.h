// What happens to a password before the enclave sees anything of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "coffer/ecalls.h"

namespace coffer::host {

// A buffer of fixed size that is wiped when it goes out of scope.
template <typename T>
class Wiped {
 public:
  explicit Wiped(size_t size) : values_(size) {}
  Wiped(const Wiped&) = delete;
  Wiped(Wiped&&) noexcept = default;
  Wiped& operator=(const Wiped&) = delete;
  ~Wiped() {
    if (!values_.empty()) {
      explicit_bzero(values_.data(), values_.size() * sizeof(T));
    }
  }

  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  size_t size() const { return values_.size(); }

 private:
  std::vector<T> values_;
};

struct Cost {
  uint32_t memory_kib;
  uint32_t passes;
  uint32_t lanes;
};

// Argon2id, version 1.3. Refuses a cost far above any that Coffer writes.
coffer_status stretch(const Wiped<uint8_t>& password, const Wiped<uint8_t>& salt, Cost cost,
                      uint8_t stretched[COFFER_KEY_SIZE]);

// Unicode NFC over UTF-16. The JDK's normalizer would leave the password in a String.
Wiped<uint16_t> compose(const Wiped<uint16_t>& text);

}  // namespace coffer::host
