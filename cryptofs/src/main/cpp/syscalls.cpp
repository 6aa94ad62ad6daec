// The native half of coffer.posix.Syscalls: the calls that java.nio lacks. Failures return -errno.
#include <dirent.h>
#include <fcntl.h>
#include <jni.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

namespace {

// A path relative to a descriptor. The empty path is the descriptor's own file, even an unlinked
// one; any other is never followed if it ends in a link.
class Path {
 public:
  Path(JNIEnv* env, jint fd, jbyteArray bytes) {
    const jsize size = env->GetArrayLength(bytes);
    own_ = size == 0;
    if (own_) {
      text_ = "/proc/self/fd/" + std::to_string(fd);
    } else {
      text_.resize(static_cast<size_t>(size));
      env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(text_.data()));
    }
  }

  const char* c_str() const { return text_.c_str(); }
  int at_flags() const { return own_ ? 0 : AT_SYMLINK_NOFOLLOW; }
  int open_flags() const { return O_CLOEXEC | (own_ ? 0 : O_NOFOLLOW); }

 private:
  std::string text_;
  bool own_;
};

template <typename Call>
auto retrying(Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) {
      return result >= 0 ? result : -errno;
    }
  }
}

// Reading leaves no trace in the vault, where we own the file. O_NONBLOCK keeps a FIFO from
// holding us up, and means nothing for a regular file.
int open_quietly(int fd, const Path& path, int flags, mode_t mode) {
  flags |= path.open_flags() | O_NONBLOCK | O_NOCTTY;
  const int opened = retrying([&] { return openat(fd, path.c_str(), flags | O_NOATIME, mode); });
  return opened != -EPERM ? opened
                          : retrying([&] { return openat(fd, path.c_str(), flags, mode); });
}

bool is_folder(DIR* directory, const dirent& entry) {
  struct stat s = {};
  return entry.d_type == DT_UNKNOWN
             ? fstatat(dirfd(directory), entry.d_name, &s, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISDIR(s.st_mode)
             : entry.d_type == DT_DIR;
}

// Whether a FUSE server with no disk of its own has made up this file's number. Some derive it
// from the path, as rclone does: a renamed file then has two in turn, and shares one of them with
// the next file of its old name.
bool has_invented_number(int fd, const struct stat& file) {
  thread_local dev_t device = 0;
  thread_local bool is_fuse = false;
  if (!S_ISREG(file.st_mode) || major(file.st_dev) != 0) {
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
int identify(int fd, const Path& path, struct stat& file, ino_t& number) {
  const int pinned = retrying([&] { return openat(fd, path.c_str(), O_PATH | path.open_flags()); });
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

}  // namespace

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_posix_Syscalls_##name

NATIVE(jint, open)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray path, jint access, jint mode) {
  // Indexed by the codes of coffer.posix.Place.Access.
  static constexpr std::array<int, 5> kFlags{O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_EXCL,
                                             O_RDONLY | O_DIRECTORY, O_PATH};
  return open_quietly(fd, Path(env, fd, path), kFlags[static_cast<size_t>(access)],
                      static_cast<mode_t>(mode));
}

NATIVE(jint, close)(JNIEnv* /*env*/, jclass /*type*/, jint fd) {
  return close(fd) == 0 || errno == EINTR ? 0 : -errno;
}

NATIVE(jint, replace)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jint replacement) {
  return retrying([&] { return dup3(replacement, fd, O_CLOEXEC); });
}

NATIVE(jint, stat)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jlongArray out) {
  struct stat s = {};
  const bool own = env->GetArrayLength(bytes) == 0;
  int result = retrying([&] {
    return own ? fstat(fd, &s) : fstatat(fd, Path(env, fd, bytes).c_str(), &s, AT_SYMLINK_NOFOLLOW);
  });
  ino_t number = s.st_ino;
  if (result == 0 && has_invented_number(fd, s)) {
    if (own) {
      number = node_number(fd, number);
    } else {
      result = identify(fd, Path(env, fd, bytes), s, number);
    }
  }
  if (result == 0) {
    put(env, out,
        longs(number, s.st_mode, s.st_nlink, s.st_uid, s.st_gid, s.st_size, s.st_blocks,
              s.st_atim.tv_sec, s.st_atim.tv_nsec, s.st_mtim.tv_sec, s.st_mtim.tv_nsec,
              s.st_ctim.tv_sec, s.st_ctim.tv_nsec, s.st_ino));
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
// with the errno in `error`.
NATIVE(jbyteArray, list)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray path, jintArray error) {
  const int opened = open_quietly(fd, Path(env, fd, path), O_RDONLY | O_DIRECTORY, 0);
  DIR* directory = opened < 0 ? nullptr : fdopendir(opened);
  jint failure = opened < 0 ? -opened : errno;
  std::string names;
  if (directory != nullptr) {
    errno = 0;
    while (const dirent* entry = readdir(directory)) {
      const std::string name = entry->d_name;
      if (name != "." && name != "..") {
        names.append(name).append(is_folder(directory, *entry) ? "/" : "").push_back('\0');
      }
      errno = 0;
    }
    failure = errno;
    closedir(directory);
  } else if (opened >= 0) {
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

NATIVE(jint, mkdir)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint mode) {
  const Path path(env, fd, bytes);
  return retrying([&] { return mkdirat(fd, path.c_str(), static_cast<mode_t>(mode)); });
}

NATIVE(jint, remove)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jboolean directory) {
  const Path path(env, fd, bytes);
  return retrying(
      [&] { return unlinkat(fd, path.c_str(), directory == JNI_TRUE ? AT_REMOVEDIR : 0); });
}

NATIVE(jint, rename)
(JNIEnv* env, jclass /*type*/, jint from_fd, jbyteArray from_bytes, jint to_fd, jbyteArray to_bytes,
 jint how) {
  const Path from(env, from_fd, from_bytes);
  const Path to(env, to_fd, to_bytes);
  // Indexed by the constants of coffer.posix.Syscalls.
  static constexpr std::array<unsigned, 3> kFlags{0, RENAME_NOREPLACE, RENAME_EXCHANGE};
  const unsigned flags = kFlags[static_cast<size_t>(how)];
  return retrying([&] { return renameat2(from_fd, from.c_str(), to_fd, to.c_str(), flags); });
}

NATIVE(jint, chmod)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint mode) {
  const Path path(env, fd, bytes);
  return retrying(
      [&] { return fchmodat(fd, path.c_str(), static_cast<mode_t>(mode), path.at_flags()); });
}

NATIVE(jint, chown)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint uid, jint gid) {
  const Path path(env, fd, bytes);
  return retrying([&] {
    return fchownat(fd, path.c_str(), static_cast<uid_t>(uid), static_cast<gid_t>(gid),
                    path.at_flags());
  });
}

NATIVE(jint, setTimes)
(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jlong access_seconds, jlong access_nanos,
 jlong modify_seconds, jlong modify_nanos) {
  const Path path(env, fd, bytes);
  const std::array<timespec, 2> times{
      {{access_seconds, access_nanos}, {modify_seconds, modify_nanos}}};
  return retrying([&] { return utimensat(fd, path.c_str(), times.data(), path.at_flags()); });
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
