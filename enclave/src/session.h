// The unlocked vaults.
#pragma once

#include <memory>

#include "recent_ciphers.h"
#include "roster.h"
#include "slot.h"
#include "spin_lock.h"

namespace coffer {

// One device's keys under one state of the roster.
struct Session {
  Session(const Slot& opened, const Roster& roster);

  Slot slot;
  Keyring keyring;
  // The epochs that all members hold and nobody else does. None for a revoked device or a reader,
  // or while the vault has no recovery key.
  std::vector<Epoch> current;
  bool owes_keys = false;  // a member lacks one of its keys, or none is fit to write under
  mutable RecentCiphers ciphers;
};

// A call holds its own reference, so neither locking nor updating pulls a key from under it; the
// last reference wipes the keys.
class Sessions {
 public:
  uint64_t add(std::shared_ptr<const Session> session);
  void add(uint64_t handle, std::shared_ptr<const Session> session);
  std::shared_ptr<const Session> get(uint64_t handle);
  void replace(uint64_t handle, std::shared_ptr<const Session> session);
  void remove(uint64_t handle);

 private:
  SpinLock mutex_;  // guards open_
  std::map<uint64_t, std::shared_ptr<const Session>> open_;
};

Sessions& sessions();

}  // namespace coffer
