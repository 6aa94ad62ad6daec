// The ciphers of the files that were used last. Deriving a file's key and setting it up takes as
// long as sealing a block, and requests come in runs on one file.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "spin_lock.h"

namespace coffer {

using Header = Fixed<COFFER_HEADER_SIZE>;

// A cipher is taken out while it is in use, so no two threads share one.
class RecentCiphers {
 public:
  using Cipher = std::unique_ptr<platform::Gcm>;

  // Null if there is none.
  Cipher take(const Header& header) {
    const std::lock_guard<SpinLock> lock(mutex_);
    for (Idle& idle : idle_) {
      if (idle.cipher != nullptr && idle.header == header) {
        return std::move(idle.cipher);
      }
    }
    return nullptr;
  }

  // Wipes the oldest, if there is no room.
  void put(const Header& header, Cipher cipher) {
    Idle moving{header, std::move(cipher)};
    const std::lock_guard<SpinLock> lock(mutex_);
    for (size_t i = 0; i < idle_.size() && moving.cipher != nullptr; ++i) {
      std::swap(moving, idle_[i]);
    }
  }

 private:
  struct Idle {
    Header header{};
    Cipher cipher;
  };

  SpinLock mutex_;  // guards idle_
  std::array<Idle, 4> idle_;
};

}  // namespace coffer
