#include "recent_folders.h"

#include <jni.h>

#include <array>
#include <atomic>
#include <chrono>
#include <string>

namespace coffer::posix {
namespace {

constexpr int64_t kKeptMicroseconds = 1000;

struct Kept {
  int root = -1;
  std::string path;
  std::shared_ptr<const Folder> folder;
  int64_t since = 0;
  uint64_t generation = 0;
};

struct ThreadFolders {
  std::array<Kept, 4> kept;
  size_t next = 0;
};

// The last two that were chosen: a vault's folder, and that of its state.
std::atomic<int> last_root{-1};
std::atomic<int> root_before{-1};
std::atomic<uint64_t> generation{1};
thread_local ThreadFolders thread_folders;

}  // namespace

RecentFolder::RecentFolder(int root, std::string_view path)
    : root_(root), path_(path), wanted_(root == last_root || root == root_before) {
  if (wanted_) {
    using namespace std::chrono;
    now_ = duration_cast<microseconds>(steady_clock::now().time_since_epoch()).count();
    generation_ = generation;
  }
}

std::shared_ptr<const Folder> RecentFolder::find() const {
  if (wanted_) {
    for (const Kept& kept : thread_folders.kept) {
      if (kept.generation == generation_ && now_ - kept.since < kKeptMicroseconds &&
          kept.root == root_ && kept.path == path_) {
        return kept.folder;
      }
    }
  }
  return nullptr;
}

void RecentFolder::keep(std::shared_ptr<const Folder> folder) const {
  if (wanted_) {
    Kept& kept = thread_folders.kept[thread_folders.next++ % thread_folders.kept.size()];
    kept.root = root_;
    kept.path = path_;
    kept.folder = std::move(folder);
    kept.since = now_;
    kept.generation = generation_;
  }
}

void RecentFolder::forget_all() { ++generation; }

void RecentFolder::closing(int fd) {
  for (std::atomic<int>* root : {&last_root, &root_before}) {
    if (*root == fd) {
      *root = -1;
    }
  }
}

}  // namespace coffer::posix

extern "C" JNIEXPORT void JNICALL Java_coffer_posix_Syscalls_keepRecentFolders(JNIEnv* /*env*/,
                                                                               jclass /*type*/,
                                                                               jint root) {
  coffer::posix::root_before = coffer::posix::last_root.exchange(root);
  coffer::posix::RecentFolder::forget_all();
}
