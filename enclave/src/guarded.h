#pragma once

#include <new>

#include "bytes.h"

namespace coffer {

// Runs an ECALL's body if none of its pointers is null, and lets no exception out.
template <typename Call>
coffer_status guarded(std::initializer_list<const void*> pointers, Call call) noexcept {
  try {
    for (const void* pointer : pointers) {
      require(pointer != nullptr, COFFER_BAD_ARGUMENT);
    }
    call();
    return COFFER_OK;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return COFFER_OUT_OF_MEMORY;
  } catch (...) {
    return COFFER_PLATFORM_FAILED;
  }
}

}  // namespace coffer
