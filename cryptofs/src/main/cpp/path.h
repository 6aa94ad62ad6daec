// A path below an open folder, resolved so that no link planted on the way leads out of it.
#pragma once

#include <fcntl.h>
#include <jni.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>

#include "recent_folders.h"

namespace coffer::posix {

template <typename Call>
auto retrying(Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) {
      return result >= 0 ? result : -errno;
    }
  }
}

// A folder's descriptor and one name in it, for the *at calls. The empty path is the descriptor's
// own file, even an unlinked one. A path with no descriptor is the user's, and follows links.
class Path {
 public:
  Path(JNIEnv* env, jint fd, jbyteArray bytes) : folder_(fd) {
    const jsize size = env->GetArrayLength(bytes);
    own_ = size == 0;
    if (own_) {
      text_ = "/proc/self/fd/" + std::to_string(fd);
      return;
    }
    text_.resize(static_cast<size_t>(size));
    env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text_.data()));
    if (fd >= 0) {
      confine();
    }
  }
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;
  ~Path() = default;

  // Gives `call` the folder and the name. Returns its result, or -errno.
  template <typename Call>
  int at(Call call) const {
    return error_ != 0 ? -error_ : retrying([&] { return call(folder_, text_.c_str() + name_); });
  }

  int at_flags() const { return own_ ? 0 : AT_SYMLINK_NOFOLLOW; }
  int open_flags() const { return O_CLOEXEC | (own_ ? 0 : O_NOFOLLOW); }

 private:
  static constexpr int kFolder = O_PATH | O_DIRECTORY | O_CLOEXEC;

  void confine() {
    const size_t slash = text_.rfind('/');
    name_ = slash == std::string::npos ? 0 : slash + 1;
    if (text_.find('\0') != std::string::npos || text_.compare(name_, text_.size(), "..") == 0) {
      error_ = ENOENT;
    } else if (name_ > 0) {
      const RecentFolder recent(folder_, std::string_view(text_).substr(0, slash));
      opened_ = recent.find();
      if (opened_ != nullptr) {
        folder_ = opened_->fd();
        return;
      }
      text_[slash] = '\0';
      open_how how = {};
      how.flags = kFolder;
      how.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS;
      const int folder = retrying([&] {
        return static_cast<int>(syscall(SYS_openat2, folder_, text_.c_str(), &how, sizeof how));
      });
      if (folder == -ENOSYS || folder == -EPERM) {  // Before Linux 5.6, or in a strict sandbox.
        walk();
      } else {
        enter(folder);
        if (error_ == 0) {
          recent.keep(opened_);
        }
      }
    }
  }

  void walk() {
    std::replace(text_.begin(), text_.end(), '/', '\0');
    for (size_t start = 0; start < name_ && error_ == 0;) {
      const std::string part = text_.c_str() + start;
      enter(part == ".." ? -EXDEV : retrying([&] {
        return openat(folder_, part.c_str(), kFolder | O_NOFOLLOW);
      }));
      start += part.size() + 1;
    }
  }

  // A link in a folder's place is just something that is no folder.
  void enter(int folder) {
    if (folder < 0) {
      error_ = folder == -ELOOP || folder == -EXDEV ? ENOTDIR : -folder;
      return;
    }
    opened_ = std::make_shared<Folder>(folder);
    folder_ = folder;
  }

  std::string text_;
  size_t name_ = 0;  // where the last part of the text starts
  int folder_;
  int error_ = 0;
  std::shared_ptr<const Folder> opened_;
  bool own_;
};

}  // namespace coffer::posix
