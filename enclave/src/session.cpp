#include "session.h"

#include <mutex>

#include "board_keys.h"

namespace coffer {

Session::Session(const Slot& opened, const Roster& roster)
    : slot(opened), keyring(roster.keyring_for(Identity(Role::kDevice, opened.seed))) {
  const Identity device(Role::kDevice, opened.seed);
  if (const Board* board = roster.board()) {
    if (board->may_write(device.member().id())) {
      const BoardKeys keys(*board, device, keyring);
      owes_keys = !keys.is_settled();
      if (roster.has_recovery_key()) {
        std::copy_n(keys.current.begin(),
                    std::min<size_t>(keys.current.size(), COFFER_MAX_CURRENT_EPOCHS),
                    std::back_inserter(current));
      }
    }
    return;
  }
  owes_keys = roster.is_active(device.member().id()) && !roster.is_settled(keyring);
  if (!roster.has_recovery_key()) {
    return;  // What was written now would be lost with the devices.
  }
  // All that a revoked device holds is retired, by its holding it.
  for (const Epoch& epoch : keyring.epochs()) {
    if (!roster.is_retired(epoch) && roster.is_shared(epoch) &&
        current.size() < COFFER_MAX_CURRENT_EPOCHS) {
      current.push_back(epoch);
    }
  }
}

uint64_t Sessions::add(std::shared_ptr<const Session> session) {
  uint64_t handle = 0;
  platform::random(reinterpret_cast<uint8_t*>(&handle), sizeof handle);
  add(handle, std::move(session));
  return handle;
}

void Sessions::add(uint64_t handle, std::shared_ptr<const Session> session) {
  const std::lock_guard<SpinLock> lock(mutex_);
  require(open_.emplace(handle, std::move(session)).second, COFFER_PLATFORM_FAILED);
}

std::shared_ptr<const Session> Sessions::get(uint64_t handle) {
  const std::lock_guard<SpinLock> lock(mutex_);
  const auto found = open_.find(handle);
  require(found != open_.end(), COFFER_LOCKED);
  return found->second;
}

void Sessions::replace(uint64_t handle, std::shared_ptr<const Session> session) {
  const std::lock_guard<SpinLock> lock(mutex_);
  const auto found = open_.find(handle);
  require(found != open_.end(), COFFER_LOCKED);
  found->second = std::move(session);
}

void Sessions::remove(uint64_t handle) {
  const std::lock_guard<SpinLock> lock(mutex_);
  require(open_.erase(handle) == 1, COFFER_LOCKED);
}

Sessions& sessions() {
  static auto* const all = new Sessions;  // Never destroyed: threads may outlive the exit.
  return *all;
}

}  // namespace coffer
