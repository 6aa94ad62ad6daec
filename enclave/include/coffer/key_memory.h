// Memory for keys outside SGX: a small heap, and stacks for the code that handles them.
//
// It is mapped on first use and given back once nothing is in it, because the kernel refuses to
// hibernate while any process holds secret pages.
#pragma once

#include <cstddef>

namespace coffer::key_memory {

// Strongest first. coffer.sgx.KeyMemory lists the same values in the same order.
enum class Kind {
  kSecret,      // memfd_secret: mapped in this process alone, and not even in the kernel
  kLocked,      // never swapped, and left out of core dumps
  kUndumpable,  // left out of core dumps; the limit on locked memory allowed no more
};

// The weakest kind that this process has had to use.
Kind kind();

// Returns zeroed bytes, or null if there is no room.
void* allocate(size_t size) noexcept;
// Wipes and frees what `allocate` returned.
void release(void* memory) noexcept;
size_t size_of(const void* memory) noexcept;

// Up to this size, `holds` recognizes an allocation.
constexpr size_t kMaxSmallSize = 60000;
bool holds(const void* memory) noexcept;

// Runs `work` on a stack in key memory, then clears the registers. Exceptions pass through.
// `work` must not call the JVM, which expects a thread to be on its own stack.
void run(void (*work)(void*), void* argument);

template <typename Work>
void run(Work work) {
  run([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
}

// Copying a key leaves it in vector registers, which a core dump records.
void clear_registers() noexcept;

}  // namespace coffer::key_memory
