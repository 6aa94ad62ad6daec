#include "password.h"

#include <argon2.h>
#include <sys/mman.h>
#include <uninorm.h>

#include <algorithm>
#include <new>

namespace coffer::host {
namespace {

constexpr Cost kMaxCost{1048576, 32, 16};
constexpr size_t kMaxNfcGrowth = 3;  // Unicode Standard Annex 15, for UTF-16

// Too large to lock, but left out of dumps. libargon2 wipes it.
int map_blocks(uint8_t** blocks, size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *blocks = pages == MAP_FAILED ? nullptr : static_cast<uint8_t*>(pages);
  if (*blocks != nullptr) {
    madvise(pages, size, MADV_DONTDUMP);
    madvise(pages, size, MADV_HUGEPAGE);  // Saves thousands of page faults.
  }
  return 0;
}

}  // namespace

coffer_status stretch(const Wiped<uint8_t>& password, const std::vector<uint8_t>& salt, Cost cost,
                      uint8_t* stretched) {
  if (cost.memory_kib > kMaxCost.memory_kib || cost.passes > kMaxCost.passes ||
      cost.lanes > kMaxCost.lanes) {
    return COFFER_BAD_ARGUMENT;
  }
  argon2_context context{};
  context.out = stretched;
  context.outlen = COFFER_KEY_SIZE;
  context.pwd = const_cast<uint8_t*>(password.data());
  context.pwdlen = static_cast<uint32_t>(password.size());
  context.salt = const_cast<uint8_t*>(salt.data());
  context.saltlen = static_cast<uint32_t>(salt.size());
  context.t_cost = cost.passes;
  context.m_cost = cost.memory_kib;
  context.lanes = cost.lanes;
  // Other threads would leave the last blocks, and so the result, on their stacks.
  context.threads = 1;
  context.version = ARGON2_VERSION_13;
  context.allocate_cbk = map_blocks;
  context.free_cbk = [](uint8_t* blocks, size_t size) { munmap(blocks, size); };
  int result = ARGON2_OK;
  key_memory::run([&] { result = argon2id_ctx(&context); });
  switch (result) {
    case ARGON2_OK:
      return COFFER_OK;
    case ARGON2_MEMORY_ALLOCATION_ERROR:
      return COFFER_OUT_OF_MEMORY;
    default:
      return COFFER_BAD_ARGUMENT;
  }
}

Wiped<uint16_t> compose(const Wiped<uint16_t>& text) {
  // With room enough, libunistring allocates no result of its own that we could not wipe.
  Wiped<uint16_t> room(kMaxNfcGrowth * text.size() + 2);
  size_t size = room.size();
  key_memory::run([&] {
    if (u16_normalize(UNINORM_NFC, text.data(), text.size(), room.data(), &size) != room.data()) {
      throw std::bad_alloc();
    }
  });
  Wiped<uint16_t> composed(size);
  key_memory::run([&] { std::copy_n(room.data(), size, composed.data()); });
  return composed;
}

}  // namespace coffer::host
