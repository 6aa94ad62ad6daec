// In a file of its own, so that no caller expects a vector register to survive the call.
#include "coffer/key_memory.h"

namespace coffer::key_memory {

#ifdef __x86_64__
// In assembly, because GCC's attribute leaves out the upper 16 registers, which memcpy prefers.
void clear_registers() noexcept {
  if (__builtin_cpu_supports("avx512vl")) {
    asm volatile(
        ".irp n,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "vpxord %xmm\\n,%xmm\\n,%xmm\\n\n.endr");
  }
  if (__builtin_cpu_supports("avx")) {
    asm volatile("vzeroall");
  } else {
    asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\npxor %xmm\\n,%xmm\\n\n.endr");
  }
}
#else
__attribute__((noinline, zero_call_used_regs("all"))) void clear_registers() noexcept {}
#endif

}  // namespace coffer::key_memory
