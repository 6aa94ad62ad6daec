#include "openssl_memory.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace coffer::platform {
namespace {

thread_local bool redirected = false;

void* allocate_small(size_t size) {
  return size <= key_memory::kMaxSmallSize ? key_memory::allocate(size) : nullptr;
}

void* allocate(size_t size, const char* /*file*/, int /*line*/) {
  if (size == 0) {
    return nullptr;
  }
  return redirected ? allocate_small(size) : std::malloc(size);
}

void release(void* memory, const char* /*file*/, int /*line*/) {
  if (key_memory::holds(memory)) {
    key_memory::release(memory);
  } else {
    std::free(memory);
  }
}

// A block stays in the kind of memory where it began.
void* reallocate(void* memory, size_t size, const char* file, int line) {
  if (memory == nullptr) {
    return allocate(size, file, line);
  }
  if (size == 0) {
    release(memory, file, line);
    return nullptr;
  }
  if (!key_memory::holds(memory)) {
    return std::realloc(memory, size);
  }
  void* moved = allocate_small(size);
  if (moved != nullptr) {
    std::memcpy(moved, memory, std::min(size, key_memory::size_of(memory)));
    key_memory::release(memory);
  }
  return moved;
}

// OpenSSL takes these only before its first allocation. A vault process has no earlier user of it;
// where the desktop's libraries came first, contexts are still wiped when a call ends.
__attribute__((constructor)) void install() {
  CRYPTO_set_mem_functions(allocate, reallocate, release);
}

}  // namespace

bool redirect_openssl(bool to_key_memory) { return std::exchange(redirected, to_key_memory); }

}  // namespace coffer::platform
