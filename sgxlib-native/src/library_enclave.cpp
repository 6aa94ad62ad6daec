#include "coffer/key_memory.h"
#include "enclaves.h"

namespace coffer::host {

const Ecalls& library_enclave() {
  static const Ecalls* const calls = [] {
    auto* made = new Ecalls;  // Never destroyed: other threads outlive the process's exit.
#define COFFER_BIND(name)                                          \
  made->name = [](auto... arguments) {                             \
    coffer_status status = COFFER_PLATFORM_FAILED;                 \
    key_memory::run([&] { status = ecall_##name(arguments...); }); \
    return status;                                                 \
  };
    COFFER_EACH_ECALL(COFFER_BIND)
#undef COFFER_BIND
    return made;
  }();
  return *calls;
}

}  // namespace coffer::host
