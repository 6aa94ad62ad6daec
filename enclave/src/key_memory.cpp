#include "coffer/key_memory.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <exception>
#include <mutex>
#include <new>
#include <utility>

#include "key_pages.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace coffer::key_memory {
namespace {

// Small, since all of a user's vaults may have to share 8 MiB. A vault process needs under 1 MiB.
constexpr size_t kHeapSize = size_t{256} << 10U;
constexpr size_t kStackSize = size_t{64} << 10U;
constexpr size_t kSmallestBlock = 64;
constexpr size_t kSizeClasses = 11;

// Precedes each allocation.
struct alignas(std::max_align_t) Block {
  size_t size;
  Block* next_free;
};
static_assert(kMaxSmallSize + sizeof(Block) <= kSmallestBlock << (kSizeClasses - 1));

size_t size_class(size_t size) {
  size_t index = 0;
  while (kSmallestBlock << index < sizeof(Block) + size) {
    ++index;
  }
  return index;
}

// A few free blocks for one stack's own use. OpenSSL allocates dozens in each call, and threads
// would queue for the pool's lock.
class Spares {
 public:
  Block* take(size_t size) {
    const size_t index = size_class(size);
    if (index >= kClasses || counts_[index] == 0) {
      return nullptr;
    }
    --change_;
    return blocks_[index][--counts_[index]];
  }

  bool keep(Block* block) {
    const size_t index = size_class(block->size);
    if (index >= kClasses || counts_[index] == kDepth) {
      return false;
    }
    ++change_;
    blocks_[index][counts_[index]++] = block;
    return true;
  }

  // How many more it holds than when this was last asked.
  ptrdiff_t settle() { return std::exchange(change_, 0); }

 private:
  static constexpr size_t kClasses = 5;
  static constexpr size_t kDepth = 8;
  std::array<std::array<Block*, kDepth>, kClasses> blocks_{};
  std::array<size_t, kClasses> counts_{};
  ptrdiff_t change_ = 0;
};

// Lies at the top of the pages that it describes. Their lowest one is a guard.
struct Stack {
  ucontext_t context;
  Stack* next_free;
  Spares spares;

  static size_t guard_size() { return static_cast<size_t>(getpagesize()); }
  uint8_t* pages() { return reinterpret_cast<uint8_t*>(this + 1) - kStackSize; }

  static Stack* create() {
    uint8_t* pages = map(kStackSize);
    if (pages == nullptr) {
      throw std::bad_alloc();
    }
    auto* stack = new (pages + kStackSize - sizeof(Stack)) Stack{};
    if (mprotect(pages, guard_size(), PROT_NONE) != 0 || getcontext(&stack->context) != 0) {
      munmap(pages, kStackSize);
      throw std::bad_alloc();
    }
    sigfillset(&stack->context.uc_sigmask);  // The JVM's handlers must not run on this stack.
    return stack;
  }

  void destroy() {
    uint8_t* start = pages();
    if (weakest_mapped() != Kind::kSecret) {  // The kernel wipes secret pages itself.
      explicit_bzero(start + guard_size(), kStackSize - guard_size());
    }
    munmap(start, kStackSize);
  }
};

class Pool {
 public:
  Block* take_block(size_t size) {
    const size_t index = size_class(size);
    const std::lock_guard<std::mutex> lock(mutex_);
    Block* block = free_blocks_[index];
    if (block != nullptr) {
      free_blocks_[index] = block->next_free;
    } else {
      if (heap_ == nullptr) {
        heap_ = map(kHeapSize);
      }
      if (heap_ == nullptr || kHeapSize - used_ < kSmallestBlock << index) {
        return nullptr;
      }
      block = reinterpret_cast<Block*>(heap_ + used_);
      used_ += kSmallestBlock << index;
    }
    ++blocks_in_use_;
    return block;
  }

  Stack* take_stack() {
    const std::lock_guard<std::mutex> lock(mutex_);
    Stack* stack = free_stacks_ != nullptr ? free_stacks_ : Stack::create();
    free_stacks_ = stack->next_free;
    ++stacks_in_use_;
    return stack;
  }

  void give_back(Block* block) {
    const std::lock_guard<std::mutex> lock(mutex_);
    block->next_free = std::exchange(free_blocks_[size_class(block->size)], block);
    --blocks_in_use_;
    unmap_if_idle();
  }

  void give_back(Stack* stack) {
    const std::lock_guard<std::mutex> lock(mutex_);
    stack->next_free = std::exchange(free_stacks_, stack);
    blocks_in_use_ -= stack->spares.settle();
    --stacks_in_use_;
    unmap_if_idle();
  }

  bool holds(const void* memory) const {
    const auto heap = reinterpret_cast<uintptr_t>(heap_.load());
    return heap != 0 && reinterpret_cast<uintptr_t>(memory) - heap < kHeapSize;
  }

 private:
  void unmap_if_idle() {
    if (stacks_in_use_ != 0 || blocks_in_use_ != 0) {
      return;
    }
    while (Stack* stack = free_stacks_) {
      free_stacks_ = stack->next_free;
      stack->destroy();
    }
    if (uint8_t* heap = heap_.exchange(nullptr)) {
      munmap(heap, kHeapSize);
    }
    free_blocks_ = {};
    used_ = 0;
  }

  std::mutex mutex_;  // guards every field; `holds` reads heap_ without it
  std::atomic<uint8_t*> heap_{nullptr};
  size_t used_ = 0;
  size_t stacks_in_use_ = 0;
  ptrdiff_t blocks_in_use_ = 0;                     // exact only while no stack is in use
  std::array<Block*, kSizeClasses> free_blocks_{};  // all zero past their Block
  Stack* free_stacks_ = nullptr;
};

Pool pool;

struct Job {
  void (*work)(void*);
  void* argument;
  Stack* stack;
  std::exception_ptr failure;
};

thread_local Job* running = nullptr;

// AddressSanitizer clears its marks behind an exception only on a stack that it has been told of.
#ifdef __SANITIZE_ADDRESS__
void leave_for(const stack_t& next, void** state) {
  __sanitizer_start_switch_fiber(state, next.ss_sp, next.ss_size);
}

// Returns the stack that was left.
stack_t arrive(void* state) {
  const void* bottom = nullptr;
  size_t size = 0;
  __sanitizer_finish_switch_fiber(state, &bottom, &size);
  return {const_cast<void*>(bottom), 0, size};
}
#else
void leave_for(const stack_t& /*next*/, void** /*state*/) {}
stack_t arrive(void* /*state*/) { return {}; }
#endif

void do_job() {
  const stack_t caller = arrive(nullptr);
  try {
    running->work(running->argument);
  } catch (...) {
    running->failure = std::current_exception();
  }
  leave_for(caller, nullptr);
  clear_registers();
}

}  // namespace

Kind kind() {
  run([] { release(allocate(1)); });
  return weakest_mapped();
}

void* allocate(size_t size) noexcept {
  Block* block = nullptr;
  if (size <= kMaxSmallSize) {
    block = running != nullptr ? running->stack->spares.take(size) : nullptr;
    block = block != nullptr ? block : pool.take_block(size);
  } else if (size <= SIZE_MAX - sizeof(Block)) {
    block = reinterpret_cast<Block*>(map(sizeof(Block) + size));
  }
  if (block == nullptr) {
    return nullptr;
  }
  block->size = size;
  return block + 1;
}

void release(void* memory) noexcept {
  if (memory == nullptr) {
    return;
  }
  Block* block = static_cast<Block*>(memory) - 1;
  explicit_bzero(memory, block->size);
  if (block->size > kMaxSmallSize) {
    munmap(block, sizeof(Block) + block->size);
  } else if (running == nullptr || !running->stack->spares.keep(block)) {
    pool.give_back(block);
  }
}

size_t size_of(const void* memory) noexcept {
  return (static_cast<const Block*>(memory) - 1)->size;
}

bool holds(const void* memory) noexcept { return pool.holds(memory); }

void run(void (*work)(void*), void* argument) {
  if (running != nullptr) {
    work(argument);
    return;
  }
  Stack* stack = pool.take_stack();
  Job job{work, argument, stack, nullptr};
  ucontext_t caller;
  stack->context.uc_stack.ss_sp = stack->pages() + Stack::guard_size();
  stack->context.uc_stack.ss_size = kStackSize - Stack::guard_size() - sizeof(Stack);
  stack->context.uc_link = &caller;
  makecontext(&stack->context, do_job, 0);
  running = &job;
  void* state = nullptr;
  leave_for(stack->context.uc_stack, &state);
  const int switched = swapcontext(&caller, &stack->context);
  arrive(state);
  running = nullptr;
  pool.give_back(stack);
  if (switched != 0) {
    throw std::bad_alloc();
  }
  if (job.failure != nullptr) {
    std::rethrow_exception(job.failure);
  }
}

}  // namespace coffer::key_memory
