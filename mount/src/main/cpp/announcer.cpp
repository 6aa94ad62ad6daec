// A process cannot end while a thread waits for its own mount, unless the mount's descriptor can be
// closed without that thread. So this one has a table of descriptors to itself, and runs no Java.
#include "announcer.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "worker.h"

namespace coffer::fuse::announcer {
namespace {

// In the order of coffer.mount.fuse.Announcer.Call.
enum class Call : jint {
  kProbe,
  kMakeFile,
  kMakeDirectory,
  kUnlink,
  kRemoveDirectory,
  kModify,
  kDescribe
};

std::atomic<pid_t> own_thread{-1};
std::atomic<bool> recognized{false};

class Opened {
 public:
  explicit Opened(long fd) : fd_(static_cast<int>(fd)) {}
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() {
    if (fd_ >= 0) {
      close(fd_);
    }
  }

  int fd() const { return fd_; }

  // It follows no link, and leaves the mount for no other.
  Opened below(const std::string& path) const {
    open_how how = {};
    how.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    how.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV;
    return Opened(syscall(SYS_openat2, fd_, path.c_str(), &how, sizeof how));
  }

 private:
  int fd_;
};

bool make_call(Call call, const std::string& mount, const std::string& path) {
  const size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  const Opened top(open(mount.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const Opened folder = top.below(path.substr(0, slash));
  // This always reaches the server. Something else may be at that path by now.
  struct statfs space = {};
  recognized = false;
  if (folder.fd() < 0 || fstatfs(folder.fd(), &space) != 0 || !recognized) {
    return false;
  }
  const auto date = [&](long accessed) {
    const std::array<timespec, 2> times{{{0, accessed}, {0, UTIME_NOW}}};
    return utimensat(folder.below(name).fd(), "", times.data(), AT_EMPTY_PATH) == 0;
  };
  switch (call) {
    case Call::kProbe:
      return mknodat(folder.fd(), name.c_str(), S_IFIFO, 0) != 0 && errno == EEXIST;
    case Call::kMakeFile:
      return mknodat(folder.fd(), name.c_str(), S_IFREG, 0) == 0;
    case Call::kMakeDirectory:
      return mkdirat(folder.fd(), name.c_str(), 0) == 0;
    case Call::kUnlink:
      return unlinkat(folder.fd(), name.c_str(), 0) == 0;
    case Call::kRemoveDirectory:
      return unlinkat(folder.fd(), name.c_str(), AT_REMOVEDIR) == 0;
    case Call::kModify:  // To watchers, one time alone is a write, and both are new attributes.
      return date(UTIME_OMIT);
    case Call::kDescribe:
      return date(UTIME_NOW);
  }
  return false;
}

// Runs one job at a time, for one caller.
class Caller {
 public:
  Caller() {
    std::thread([this] { serve(); }).detach();
  }

  bool run(std::function<bool()> work) {
    std::packaged_task<bool()> job([&] { return own_thread > 0 && work(); });
    std::future<bool> result = job.get_future();
    {
      const std::lock_guard lock(mutex_);
      job_ = std::move(job);
    }
    wake_.notify_one();
    return result.get();
  }

 private:
  [[noreturn]] void serve() {
    constexpr long kCloseRange = 436;  // Linux 5.9, on every architecture.
    constexpr unsigned kUnshare = 2;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_setname_np(pthread_self(), "announce");
    if (syscall(kCloseRange, 0U, ~0U, kUnshare) == 0) {
      own_thread = gettid();
    }
    for (;;) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return job_.valid(); });
      std::packaged_task<bool()> job = std::move(job_);
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::packaged_task<bool()> job_;
};

}  // namespace

bool is_calling(pid_t thread) {
  if (thread != own_thread.load(std::memory_order_relaxed)) {
    return false;
  }
  recognized = true;
  return true;
}

}  // namespace coffer::fuse::announcer

using namespace coffer::fuse;

// The path starts with "./". Returns whether the call had its effect.
NATIVE(jboolean, announce)
(JNIEnv* env, jclass /*type*/, jint call, jbyteArray mount, jbyteArray path) {
  static auto* const caller = new announcer::Caller;
  const std::string top = from_java(env, mount);
  const std::string below = from_java(env, path);
  return caller->run([&] { return make_call(static_cast<announcer::Call>(call), top, below); })
             ? JNI_TRUE
             : JNI_FALSE;
}
