// The native half of coffer.mount.fuse.Native.
//
// Nothing here calls into Java. A Java thread asks for the next request; libfuse decodes it and
// calls a handler that only notes its arguments; the thread then returns to Java, does the work,
// and answers through a reply function. So every struct layout comes from the installed headers.
#pragma once

#include <fuse_lowlevel.h>
#include <jni.h>

#include <array>
#include <chrono>
#include <string>
#include <vector>

#define NATIVE(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_coffer_mount_fuse_Native_##name

namespace coffer::fuse {

// In the order of coffer.mount.fuse.Operation, which says what each one's arguments are.
enum class Operation : jint {
  kNone,
  kLookup,
  kForget,
  kGetAttributes,
  kSetAttributes,
  kReadLink,
  kMakeNode,
  kMakeDirectory,
  kUnlink,
  kRemoveDirectory,
  kSymlink,
  kRename,
  kLink,
  kOpen,
  kCreate,
  kRead,
  kWrite,
  kAllocate,
  kSync,
  kRelease,
  kOpenDirectory,
  kReadDirectory,
  kSyncDirectory,
  kReleaseDirectory,
  kCopyRange,
  kGetExtended,
  kSetExtended,
  kListExtended,
  kRemoveExtended,
  kStatfs,
};

constexpr size_t kOperations = static_cast<size_t>(Operation::kStatfs) + 1;
constexpr size_t kArguments = 13;

// A request's flags, as coffer.mount.fuse.Request has them.
constexpr jlong kDropsSetId = 1;
constexpr jlong kNameless = 2;
constexpr jlong kAnnouncing = 4;

using Clock = std::chrono::steady_clock;
class RequestScheduler;

// One thread's current request. The pointers lead into `buffer`, and last until the next one.
struct Worker {
  RequestScheduler* scheduler = nullptr;
  fuse_buf buffer{};
  Clock::time_point began;

  Operation operation = Operation::kNone;
  fuse_req_t request = nullptr;
  jlong flags = 0;
  pid_t caller = 0;  // zero if it is the kernel itself
  size_t bulk = 0;   // how many bytes it reads or writes
  std::array<jlong, kArguments>
      arguments{};  // the node, the caller's uid and gid, the flags, the rest
  std::array<const char*, 2> names{};
  const char* data = nullptr;
  size_t size = 0;  // of `data`, or the room for a listing
  std::vector<jlong> forgotten;
  std::vector<char> listing;
};

const fuse_lowlevel_ops& handlers();

template <typename T>
T* from_handle(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

inline std::string from_java(JNIEnv* env, jbyteArray bytes) {
  const jsize size = env->GetArrayLength(bytes);
  std::string text(static_cast<size_t>(size), '\0');
  env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text.data()));
  return text;
}

inline jbyteArray to_java(JNIEnv* env, std::string_view text) {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = env->NewByteArray(size);
  if (bytes != nullptr) {
    env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  }
  return bytes;
}

}  // namespace coffer::fuse
