// The native half of coffer.posix.Syscalls: the calls that java.nio lacks. Failures return -errno.
#include <dirent.h>
#include <fcntl.h>
#include <jni.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

#include "path.h"

using coffer::posix::Path;
using coffer::posix::RecentFolder;
using coffer::posix::retrying;

namespace {

// As many bytes of names as a Java string can surely hold.
constexpr size_t kMaxListing = size_t{1} << 29U;

// Reading leaves no trace in the vault, where we own the file. O_NONBLOCK keeps a FIFO that
// has just appeared from holding us up, and means nothing for a regular file.
int open_quietly(const Path& path, int flags, mode_t mode) {
  flags |= path.open_flags() | O_NONBLOCK | O_NOCTTY;
  const auto open_with = [&](int more) {
    return path.at([&](int at, const char* name) { return openat(at, name, flags | more, mode); });
  };
  const int opened = open_with(O_NOATIME);
  return opened != -EPERM ? opened : open_with(0);
}

int stat_at(const Path& path, struct stat& s) {
  return path.at([&](int at, const char* name) { return fstatat(at, name, &s, path.at_flags()); });
}

// Merely opening a device can have effects, and reading one reads outside the vault.
bool is_special(const Path& path) {
  struct stat s = {};
  return stat_at(path, s) == 0 && !S_ISREG(s.st_mode) && !S_ISDIR(s.st_mode);
}

bool is_folder(int folder, const dirent64& entry) {
  struct stat s = {};
  return entry.d_type == DT_UNKNOWN
             ? fstatat(folder, entry.d_name, &s, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(s.st_mode)
             : entry.d_type == DT_DIR;
}

// Returns an errno, or zero. A DIR would cost three more system calls for each folder.
int read_names(int folder, int most, std::string& names) {
  alignas(dirent64) std::array<char, 32768> batch;  // NOLINT(*-member-init): the kernel fills it
  for (;;) {
    const ssize_t size = retrying([&] { return getdents64(folder, batch.data(), batch.size()); });
    if (size <= 0) {
      return size == -ENOENT ? 0 : static_cast<int>(-size);  // One that was removed is empty.
    }
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(batch.data() + at);
      at += entry.d_reclen;
      const std::string_view name = entry.d_name;
      if (name != "." && name != "..") {
        names.append(name).append(is_folder(folder, entry) ? "/" : "").push_back('\0');
        if (--most < 0 || names.size() > kMaxListing) {
          return EOVERFLOW;
        }
      }
    }
  }
}

// Whether this is from a FUSE server with no disk of its own. Some derive a file's number
// from its path, as rclone does: a renamed file then has two in turn, and shares one of them with
// the next file of its old name.
bool is_on_fuse_store(int fd, const struct stat& file) {
  thread_local dev_t device = 0;
  thread_local bool is_fuse = false;
  if (major(file.st_dev) != 0) {
    return false;
  }
  struct statfs s = {};
  if (file.st_dev != device && fstatfs(fd, &s) == 0) {
    device = file.st_dev;
    is_fuse = s.f_type == FUSE_SUPER_MAGIC;
  }
  return file.st_dev == device && is_fuse;
}

// The kernel's own name for a FUSE file, which holds for as long as the file is open or cached.
ino_t node_number(int fd, ino_t otherwise) {
  std::array<uint32_t, 3> words{};  // The node's high and low halves, and its generation.
  alignas(file_handle) std::array<unsigned char, sizeof(file_handle) + sizeof words> space{};
  auto* handle = reinterpret_cast<file_handle*>(space.data());
  handle->handle_bytes = sizeof words;
  int mount = 0;
  if (name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH) != 0) {
    return otherwise;
  }
  std::memcpy(words.data(), &space[sizeof(file_handle)], sizeof words);
  return ino_t{words[0] ^ words[2]} << 32U | words[1];
}

// Reads `file` anew through a descriptor, so that it and `number` are one file's.
int identify(const Path& path, struct stat& file, ino_t& number) {
  const int pinned = path.at(
      [&](int at, const char* name) { return openat(at, name, O_PATH | path.open_flags()); });
  if (pinned < 0) {
    return pinned;
  }
  const int result = retrying([&] { return fstat(pinned, &file); });
  number = node_number(pinned, file.st_ino);
  close(pinned);
  return result;
}

template <size_t N>
void put(JNIEnv* env, jlongArray out, const std::array<jlong, N>& values) {
  env->SetLongArrayRegion(out, 0, N, values.data());
}

template <typename... Numbers>
std::array<jlong, sizeof...(Numbers)> longs(Numbers... numbers) {
  return {static_cast<jlong>(numbers)...};
}

// Gives `call` the folder and the name of each path.
template <typename Call>
int between(const Path& from, const Path& to, Call call) {
  return from.at([&](int from_at, const char* from_name) {
    const int result = to.at(
        [&](int to_at, const char* to_name) { return call(from_at, from_name, to_at, to_name); });
    errno = -result;
    return result;
  });
}

// A descriptor's own file is changed directly, which is quicker. One that only pins it cannot be.
template <typename Direct, typename ByName>
int change(JNIEnv* env, jint fd, jbyteArray bytes, Direct direct, ByName by_name) {
  const int result = env->GetArrayLength(bytes) == 0 ? retrying(direct) : -EBADF;
  if (result != -EBADF) {
    return result;
  }
  const Path path(env, fd, bytes);
  return path.at([&](int at, const char* name) { return by_name(at, name, path.at_flags()); });
}

// Repeats pread or pwrite until all is done or the file ends.
template <typename Call>
jint transfer(JNIEnv* env, jobject buffer, jint start, jint size, Call call) {
  auto* base = static_cast<char*>(env->GetDirectBufferAddress(buffer));
  if (base == nullptr || start < 0 || size < 0 ||
      jlong{start} + size > env->GetDirectBufferCapacity(buffer)) {
    return -EFAULT;
  }
  jint done = 0;
  while (done < size) {
    const ssize_t count =
        retrying([&] { return call(base + start + done, static_cast<size_t>(size - done), done); });
    if (count <= 0) {
      return count < 0 ? static_cast<jint>(count) : done;
    }
    done += static_cast<jint>(count);
  }
  return done;
}

// What `call` puts in a buffer of up to `most` bytes; or null, with the errno in `error`.
template <typename Call>
jbyteArray fetch(JNIEnv* env, size_t most, jintArray error, Call call) {
  std::string bytes(PATH_MAX, '\0');
  const auto fill = [&] { return retrying([&] { return call(bytes.data(), bytes.size()); }); };
  ssize_t size = fill();
  if (size == -ERANGE) {
    bytes.resize(most);
    size = fill();
  }
  const jint failure = size < 0 ? static_cast<jint>(-size) : 0;
  env->SetIntArrayRegion(error, 0, 1, &failure);
  jbyteArray result = size < 0 ? nullptr : env->NewByteArray(static_cast<jsize>(size));
  if (result != nullptr) {
    env->SetByteArrayRegion(result, 0, static_cast<jsize>(size),
                            reinterpret_cast<const jbyte*>(bytes.data()));
  }
  return result;
}

// The calls on attributes take no descriptor that only pins its file.
std::string proc_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

}  // namespace

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_posix_Syscalls_##name

NATIVE(jint, open)
(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint access, jint mode) {
  // Indexed by the codes of coffer.posix.Place.Access.
  static constexpr std::array<int, 5> kFlags{O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_EXCL,
                                             O_RDONLY | O_DIRECTORY, O_PATH};
  const int flags = kFlags[static_cast<size_t>(access)];
  const Path path(env, fd, bytes);
  if ((flags == O_RDONLY || flags == O_RDWR) && is_special(path)) {
    return -ENXIO;
  }
  return open_quietly(path, flags, static_cast<mode_t>(mode));
}

NATIVE(jint, close)(JNIEnv* /*env*/, jclass /*type*/, jint fd) {
  RecentFolder::closing(fd);
  return close(fd) == 0 || errno == EINTR ? 0 : -errno;
}

NATIVE(jint, replace)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jint replacement) {
  return retrying([&] { return dup3(replacement, fd, O_CLOEXEC); });
}

NATIVE(jint, stat)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jlongArray out) {
  struct stat s = {};
  const bool own = env->GetArrayLength(bytes) == 0;
  int result = own ? retrying([&] { return fstat(fd, &s); }) : stat_at(Path(env, fd, bytes), s);
  ino_t number = s.st_ino;
  const bool on_fuse_store = result == 0 && is_on_fuse_store(fd, s);
  if (on_fuse_store && S_ISREG(s.st_mode)) {
    if (own) {
      number = node_number(fd, number);
    } else {
      result = identify(Path(env, fd, bytes), s, number);
    }
  }
  if (result == 0) {
    put(env, out,
        longs(number, s.st_mode, s.st_nlink, s.st_uid, s.st_gid, s.st_size, s.st_blocks,
              s.st_atim.tv_sec, s.st_atim.tv_nsec, s.st_mtim.tv_sec, s.st_mtim.tv_nsec,
              s.st_ctim.tv_sec, s.st_ctim.tv_nsec, s.st_ino, on_fuse_store));
  }
  return result;
}

NATIVE(jint, space)(JNIEnv* env, jclass /*type*/, jint fd, jlongArray out) {
  struct statvfs s = {};
  const int result = retrying([&] { return fstatvfs(fd, &s); });
  put(env, out, longs(s.f_frsize, s.f_blocks, s.f_bfree, s.f_bavail, s.f_files, s.f_ffree));
  return result;
}

// Returns the names, each followed by a zero byte and a folder's by a slash before that; or null,
// with the errno in `error`: EOVERFLOW if there are more than `most`.
NATIVE(jbyteArray, list)
(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray path, jint most, jintArray error) {
  const int opened = open_quietly(Path(env, fd, path), O_RDONLY | O_DIRECTORY, 0);
  std::string names;
  const jint failure = opened < 0 ? -opened : read_names(opened, most, names);
  if (opened >= 0) {
    close(opened);
  }
  env->SetIntArrayRegion(error, 0, 1, &failure);
  const auto size = static_cast<jsize>(names.size());
  jbyteArray result = failure != 0 ? nullptr : env->NewByteArray(size);
  if (result != nullptr) {
    env->SetByteArrayRegion(result, 0, size, reinterpret_cast<const jbyte*>(names.data()));
  }
  return result;
}

NATIVE(jint, device)(JNIEnv* env, jclass /*type*/, jint fd, jlongArray out) {
  struct stat s = {};
  const int result = retrying([&] { return fstat(fd, &s); });
  put(env, out, longs(s.st_dev));
  return result;
}

NATIVE(jbyteArray, readLink)(JNIEnv* env, jclass /*type*/, jint fd, jintArray error) {
  return fetch(env, PATH_MAX, error,
               [&](char* out, size_t room) { return readlinkat(fd, "", out, room); });
}

// Returns the names, each followed by a zero byte.
NATIVE(jbyteArray, attributeNames)(JNIEnv* env, jclass /*type*/, jint fd, jintArray error) {
  const std::string path = proc_path(fd);
  return fetch(env, XATTR_LIST_MAX, error,
               [&](char* out, size_t room) { return listxattr(path.c_str(), out, room); });
}

NATIVE(jbyteArray, attribute)
(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jintArray error) {
  const std::string path = proc_path(fd);
  const jsize size = env->GetArrayLength(bytes);
  std::string name(static_cast<size_t>(size), '\0');
  env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(name.data()));
  return fetch(env, XATTR_SIZE_MAX, error, [&](char* out, size_t room) {
    return getxattr(path.c_str(), name.c_str(), out, room);
  });
}

NATIVE(jint, mkdir)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint mode) {
  const Path path(env, fd, bytes);
  return path.at(
      [&](int at, const char* name) { return mkdirat(at, name, static_cast<mode_t>(mode)); });
}

NATIVE(jint, remove)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jboolean directory) {
  const Path path(env, fd, bytes);
  const int result = path.at([&](int at, const char* name) {
    return unlinkat(at, name, directory == JNI_TRUE ? AT_REMOVEDIR : 0);
  });
  if (directory == JNI_TRUE) {
    RecentFolder::forget_all();
  }
  return result;
}

NATIVE(jint, rename)
(JNIEnv* env, jclass /*type*/, jint from_fd, jbyteArray from_bytes, jint to_fd, jbyteArray to_bytes,
 jint how) {
  const Path from(env, from_fd, from_bytes);
  const Path to(env, to_fd, to_bytes);
  // Indexed by the constants of coffer.posix.Syscalls.
  static constexpr std::array<unsigned, 3> kFlags{0, RENAME_NOREPLACE, RENAME_EXCHANGE};
  const unsigned flags = kFlags[static_cast<size_t>(how)];
  const int result = between(from, to, [&](auto... places) { return renameat2(places..., flags); });
  RecentFolder::forget_all();
  return result;
}

NATIVE(jint, link)
(JNIEnv* env, jclass /*type*/, jint from_fd, jbyteArray from, jint to_fd, jbyteArray to) {
  return between(Path(env, from_fd, from), Path(env, to_fd, to),
                 [](auto... places) { return linkat(places..., 0); });
}

NATIVE(jint, chmod)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint bits) {
  const auto mode = static_cast<mode_t>(bits);
  return change(
      env, fd, bytes, [&] { return fchmod(fd, mode); },
      [&](int at, const char* name, int flags) { return fchmodat(at, name, mode, flags); });
}

NATIVE(jint, chown)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint uid, jint gid) {
  const auto user = static_cast<uid_t>(uid);
  const auto group = static_cast<gid_t>(gid);
  return change(
      env, fd, bytes, [&] { return fchown(fd, user, group); },
      [&](int at, const char* name, int flags) { return fchownat(at, name, user, group, flags); });
}

NATIVE(jint, setTimes)
(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jlong access_seconds, jlong access_nanos,
 jlong modify_seconds, jlong modify_nanos) {
  const std::array<timespec, 2> times{
      {{access_seconds, access_nanos}, {modify_seconds, modify_nanos}}};
  return change(
      env, fd, bytes, [&] { return futimens(fd, times.data()); },
      [&](int at, const char* name, int flags) {
        return utimensat(at, name, times.data(), flags);
      });
}

NATIVE(jint, read)
(JNIEnv* env, jclass /*type*/, jint fd, jobject buffer, jint start, jint size, jlong offset) {
  return transfer(env, buffer, start, size, [&](char* at, size_t count, jint done) {
    return pread(fd, at, count, offset + done);
  });
}

NATIVE(jint, write)
(JNIEnv* env, jclass /*type*/, jint fd, jobject buffer, jint start, jint size, jlong offset) {
  return transfer(env, buffer, start, size, [&](const char* at, size_t count, jint done) {
    return pwrite(fd, at, count, offset + done);
  });
}

NATIVE(jint, truncate)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jlong size) {
  return retrying([&] { return ftruncate(fd, size); });
}

NATIVE(jint, reserve)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jlong offset, jlong size) {
  return retrying([&] { return fallocate(fd, FALLOC_FL_KEEP_SIZE, offset, size); });
}

NATIVE(jint, sync)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jboolean data_only) {
  return retrying([&] { return data_only == JNI_TRUE ? fdatasync(fd) : fsync(fd); });
}

NATIVE(jint, syncFileSystem)(JNIEnv* /*env*/, jclass /*type*/, jint fd) {
  return retrying([&] { return syncfs(fd); });
}

NATIVE(jint, tryLock)(JNIEnv* /*env*/, jclass /*type*/, jint fd) {
  return retrying([&] { return flock(fd, LOCK_EX | LOCK_NB); });
}

NATIVE(jint, userId)(JNIEnv* /*env*/, jclass /*type*/) { return static_cast<jint>(geteuid()); }

NATIVE(void, forbidDumps)(JNIEnv* /*env*/, jclass /*type*/) { prctl(PR_SET_DUMPABLE, 0, 0, 0, 0); }

NATIVE(void, exit)(JNIEnv* /*env*/, jclass /*type*/, jint status) { _exit(status); }
