#include "password.h"

#include <argon2.h>
#include <uninorm.h>

#include <algorithm>
#include <new>

namespace coffer::host {
namespace {

constexpr Cost kMaxCost{1048576, 32, 16};
constexpr size_t kMaxNfcGrowth = 3;  // Unicode Standard Annex 15, for UTF-16

}  // namespace

coffer_status stretch(const Wiped<uint8_t>& password, const Wiped<uint8_t>& salt, Cost cost,
                      uint8_t* stretched) {
  if (cost.memory_kib > kMaxCost.memory_kib || cost.passes > kMaxCost.passes ||
      cost.lanes > kMaxCost.lanes) {
    return COFFER_BAD_ARGUMENT;
  }
  switch (argon2id_hash_raw(cost.passes, cost.memory_kib, cost.lanes, password.data(),
                            password.size(), salt.data(), salt.size(), stretched,
                            COFFER_KEY_SIZE)) {
    case ARGON2_OK:
      return COFFER_OK;
    case ARGON2_MEMORY_ALLOCATION_ERROR:
    case ARGON2_THREAD_FAIL:
      return COFFER_OUT_OF_MEMORY;
    default:
      return COFFER_BAD_ARGUMENT;
  }
}

Wiped<uint16_t> compose(const Wiped<uint16_t>& text) {
  // With room enough, libunistring allocates no result of its own that we could not wipe.
  Wiped<uint16_t> room(kMaxNfcGrowth * text.size() + 2);
  size_t size = room.size();
  if (u16_normalize(UNINORM_NFC, text.data(), text.size(), room.data(), &size) != room.data()) {
    throw std::bad_alloc();
  }
  Wiped<uint16_t> composed(size);
  std::copy_n(room.data(), size, composed.data());
  return composed;
}

}  // namespace coffer::host
