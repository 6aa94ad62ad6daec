// The folders that a thread has just opened below a root. Resolving a path safely takes two more
// system calls than the one that uses it, and a copy uses the same folder a dozen times in a row.
//
// One is kept for a millisecond. To another program that moves it, that looks like a thread that
// was held up for so long between opening the folder and using it.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace coffer::posix {

class Folder {
 public:
  explicit Folder(int fd) : fd_(fd) {}
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { close(fd_); }

  int fd() const { return fd_; }

 private:
  int fd_;
};

// One attempt to find a folder, which is to be followed by `keep` if it fails.
class RecentFolder {
 public:
  RecentFolder(int root, std::string_view path);

  std::shared_ptr<const Folder> find() const;
  void keep(std::shared_ptr<const Folder> folder) const;

  // To be called after anything has been renamed or a folder removed.
  static void forget_all();

  // To be called before any descriptor is closed, since the next one may get its number.
  static void closing(int fd);

 private:
  int root_;
  std::string_view path_;
  bool wanted_;
  int64_t now_ = 0;
  uint64_t generation_ = 0;
};

}  // namespace coffer::posix
