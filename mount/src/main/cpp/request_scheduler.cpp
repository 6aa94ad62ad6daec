#include "request_scheduler.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "newer_protocol.h"

namespace coffer::fuse {
namespace {

using namespace std::chrono_literals;

// A program's next request usually follows sooner than a sleeping core would wake up for it.
constexpr Clock::duration kSpin = 100us;
// A yield that takes this long has let other work run. Spinning then only costs us our place.
constexpr Clock::duration kCrowded = 500us;
constexpr Clock::duration kRest = 20ms;

constexpr Clock::duration kSlow = 400us;
constexpr size_t kBulk = 64 << 10;
constexpr Clock::duration kStalled = 2ms;
constexpr unsigned kQueue = 8;

bool has_one_core() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
}

}  // namespace

RequestScheduler::RequestScheduler(fuse_session* session)
    : session_(session), one_core_(has_one_core()) {
  const int fd = fuse_session_fd(session);
  if (!one_core_) {
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
  }
}

void RequestScheduler::receive(Worker& worker) {
  const auto usual_time = [&]() -> Clock::duration& {
    return usual_time_[static_cast<size_t>(worker.operation)];
  };
  std::unique_lock lock(mutex_);
  // One pause of the JVM must not make an operation count as slow for long.
  usual_time() +=
      (std::min<Clock::duration>(Clock::now() - worker.began, 4 * kSlow) - usual_time()) / 8;
  await_turn(lock);
  listening_ = true;
  lock.unlock();
  const bool others_wait = listen(worker);
  worker.began = Clock::now();
  lock.lock();
  listening_ = false;
  ++received_;
  after_bulk_ = worker.bulk >= kBulk;
  // A large write is answered early, so the next one can be taken while it is stored.
  called_ = !one_core_ && (others_wait || (after_bulk_ && worker.operation == Operation::kWrite) ||
                           usual_time() > kSlow);
  const bool wake = called_ || !watching_;
  lock.unlock();
  if (wake) {
    sleepers_.notify_one();
  }
}

void RequestScheduler::await_turn(std::unique_lock<std::mutex>& lock) {
  for (bool take_over = !listening_; !take_over;) {
    const uint64_t before = received_;
    if (watching_) {
      sleepers_.wait(lock);
    } else {
      watching_ = true;
      const bool quiet =
          sleepers_.wait_for(lock, kStalled) == std::cv_status::timeout && received_ == before;
      watching_ = false;
      if (quiet && !listening_) {
        return;
      }
      if (quiet) {
        sleepers_.wait(lock);
      }
    }
    take_over = called_ && !listening_;
  }
}

// Returns whether requests have been queueing.
bool RequestScheduler::listen(Worker& worker) {
  bool queued = true;
  worker.bulk = 0;
  worker.caller = 0;
  for (worker.operation = Operation::kNone; worker.operation == Operation::kNone;) {
    if (wait_for_request(worker, queued) <= 0) {
      break;
    }
    worker.flags = newer_protocol::inspect(worker.buffer.mem);
    fuse_session_process_buf(session_, &worker.buffer);
  }
  // A lone program on our own core has its next request ready too, since its reply preempts us.
  if (!queued || (contended_ > kQueue && worker.caller == last_caller_)) {
    contended_ = 0;
  } else if (worker.caller != 0 && std::exchange(last_caller_, worker.caller) != worker.caller) {
    ++contended_;
  }
  return contended_ > kQueue;
}

int RequestScheduler::wait_for_request(Worker& worker, bool& queued) {
  const Clock::time_point start = Clock::now();
  for (Clock::time_point now = start;;) {
    const int size = fuse_session_receive_buf(session_, &worker.buffer);
    if (size != -EINTR && size != -EAGAIN) {
      return size;
    }
    queued = false;
    // A program that moves much data has work of its own for the core.
    if (!after_bulk_ && now < start + kSpin && now >= spin_again_at_) {
      sched_yield();
      const Clock::time_point before = std::exchange(now, Clock::now());
      if (now > before + kCrowded) {
        spin_again_at_ = now + kRest;
      }
    } else {
      pollfd device{fuse_session_fd(session_), POLLIN, 0};
      poll(&device, 1, -1);
    }
  }
}

}  // namespace coffer::fuse
