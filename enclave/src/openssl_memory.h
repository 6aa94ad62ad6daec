// Puts what OpenSSL allocates while it handles a key into key memory: cipher and hash contexts,
// and its own copies of the key. OpenSSL's secure heap takes only a few of those.
#pragma once

#include "coffer/key_memory.h"

namespace coffer::platform {

// Whether this thread's next allocations by OpenSSL go to key memory. Returns the last setting.
bool redirect_openssl(bool to_key_memory);

// While one lives, they do. `Rehearse` runs once before the first, and its own scopes do nothing.
template <void (*Rehearse)()>
class OpensslKeyScope {
 public:
  OpensslKeyScope() {
    static thread_local bool rehearsing = false;
    if (!rehearsing) {
      static const bool rehearsed = [] {
        rehearsing = true;
        const struct Reset {
          ~Reset() { rehearsing = false; }
        } reset;
        Rehearse();
        return true;
      }();
      outer_ = redirect_openssl(rehearsed);
    }
  }
  OpensslKeyScope(const OpensslKeyScope&) = delete;
  OpensslKeyScope& operator=(const OpensslKeyScope&) = delete;
  ~OpensslKeyScope() {
    redirect_openssl(outer_);
    key_memory::clear_registers();
  }

 private:
  bool outer_ = false;
};

}  // namespace coffer::platform
