#pragma once

#include <atomic>

#include "platform.h"

namespace coffer {

// Sleeping on a mutex would take an OCALL, and nothing holds this for long.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) {
      platform::yield();
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace coffer
