// Preloaded into a test's JVM, this tears the Nth call by which one thread changes the disk.
// mkdirat("/coffer-fault/KIND N") arms it, and succeeds if the fault before had struck.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace {

// The ordinals of coffer.fs.Faults.Kind.
enum Kind { kNone, kCrash, kFullOnce, kFull };
enum class Need { kNothing, kSpace };
enum class Fate { kRuns, kTorn, kFails };

std::atomic<int> kind{kNone};
std::atomic<bool> struck{false};
thread_local long countdown = 0;

Fate fate(Need need) {
  if (kind == kNone || (kind != kCrash && need == Need::kNothing)) {
    return Fate::kRuns;
  }
  if (struck) {
    return kind == kFullOnce ? Fate::kRuns : Fate::kFails;
  }
  if (countdown == 0 || --countdown > 0) {
    return Fate::kRuns;
  }
  struck = true;
  return Fate::kTorn;
}

int fail() {
  errno = kind == kCrash ? EIO : ENOSPC;
  return -1;
}

template <typename Result = int, typename... Arguments>
Result real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <typename... Arguments>
int change(Need need, const char* name, Arguments... arguments) {
  return fate(need) == Fate::kRuns ? real(name, arguments...) : fail();
}

template <typename... Offset>
ssize_t put(const char* name, int fd, const void* bytes, size_t size, Offset... offset) {
  struct stat s = {};
  const bool file = fd > 2 && fstat(fd, &s) == 0 && S_ISREG(s.st_mode);
  const Fate outcome = file ? fate(Need::kSpace) : Fate::kRuns;
  if (outcome == Fate::kRuns) {
    return real<ssize_t>(name, fd, bytes, size, offset...);
  }
  if (outcome == Fate::kTorn) {
    real<ssize_t>(name, fd, bytes, size / 2, offset...);
  }
  return fail();
}

// No power is cut here, so there is no need to wait for the disk.
int sync_call() { return fate(Need::kNothing) == Fate::kRuns ? 0 : fail(); }

int open_call(int fd, const char* path, int flags, va_list rest) {
  struct stat s = {};
  const bool changes =
      (flags & O_CREAT) != 0 && ((flags & O_TRUNC) != 0 || fstatat(fd, path, &s, 0) != 0);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  return changes ? change(Need::kSpace, "openat64", fd, path, flags, mode)
                 : real("openat64", fd, path, flags, mode);
}

}  // namespace

extern "C" {

int mkdirat(int fd, const char* path, mode_t mode) {
  constexpr char kMagic[] = "/coffer-fault/";
  if (strncmp(path, kMagic, sizeof kMagic - 1) != 0) {
    return change(Need::kSpace, "mkdirat", fd, path, mode);
  }
  char* rest = nullptr;
  kind = static_cast<int>(strtol(path + sizeof kMagic - 1, &rest, 10));
  countdown = strtol(rest, nullptr, 10);
  errno = EEXIST;
  return struck.exchange(false) ? 0 : -1;
}

int openat64(int fd, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int result = open_call(fd, path, flags, rest);
  va_end(rest);
  return result;
}

int open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int result = open_call(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return result;
}

ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t offset) {
  return put("pwrite64", fd, bytes, size, offset);
}
ssize_t write(int fd, const void* bytes, size_t size) { return put("write", fd, bytes, size); }
int ftruncate64(int fd, off64_t size) { return change(Need::kNothing, "ftruncate64", fd, size); }
int fallocate64(int fd, int mode, off64_t offset, off64_t size) {
  return change(Need::kSpace, "fallocate64", fd, mode, offset, size);
}
int unlinkat(int fd, const char* path, int flags) {
  return change(Need::kNothing, "unlinkat", fd, path, flags);
}
int unlink(const char* path) { return change(Need::kNothing, "unlink", path); }
int link(const char* from, const char* to) { return change(Need::kSpace, "link", from, to); }
int linkat(int from_fd, const char* from, int to_fd, const char* to, int flags) {
  return change(Need::kSpace, "linkat", from_fd, from, to_fd, to, flags);
}
int rename(const char* from, const char* to) { return change(Need::kSpace, "rename", from, to); }
int renameat2(int from_fd, const char* from, int to_fd, const char* to, unsigned flags) {
  return change(Need::kSpace, "renameat2", from_fd, from, to_fd, to, flags);
}
int fsync(int /*fd*/) { return sync_call(); }
int fdatasync(int /*fd*/) { return sync_call(); }
int syncfs(int /*fd*/) { return sync_call(); }
}
