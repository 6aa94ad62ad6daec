// Decides which thread listens for the next request.
//
// Most requests take less time than waking a thread, and the kernel would wake a different one for
// each. So one thread listens, serves what it hears and listens again, while the others sleep. It
// calls another only if the request is likely to be slow or others are queueing; and should it
// stall unexpectedly, a watcher takes over. With no requests, every thread sleeps without a timer.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "worker.h"

namespace coffer::fuse {

class RequestScheduler {
 public:
  // With several cores, it makes the session's descriptor non-blocking.
  explicit RequestScheduler(fuse_session* session);

  // Waits for the worker's turn, and then until it has a request or the mount is gone.
  void receive(Worker& worker);

  fuse_session* session() const { return session_; }
  int device() const { return fuse_session_fd(session_); }

 private:
  void await_turn(std::unique_lock<std::mutex>& lock);
  bool listen(Worker& worker);
  int wait_for_request(Worker& worker, bool& queued);

  fuse_session* const session_;
  // Spinning and calling another thread then only take the core from the work.
  const bool one_core_;

  // Only the listener uses these four.
  bool after_bulk_ = false;
  pid_t last_caller_ = 0;
  unsigned contended_ = 0;  // How often the caller has changed since the queue was last empty.
  Clock::time_point spin_again_at_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable sleepers_;
  bool listening_ = false;
  bool watching_ = false;
  bool called_ = false;
  uint64_t received_ = 0;
  std::array<Clock::duration, kOperations> usual_time_{};
};

}  // namespace coffer::fuse
