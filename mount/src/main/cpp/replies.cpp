// Answers the current request. Each reply returns zero, or -errno if the kernel did not take it.
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "newer_protocol.h"
#include "worker.h"

using namespace coffer::fuse;

namespace {

// How long the kernel may trust attributes, and so miss a change made from outside.
constexpr double kAttributeSeconds = 1.0;
constexpr blksize_t kBlockSize = 32768;
constexpr size_t kEntryFields = 15;

fuse_req_t request(jlong handle) { return from_handle<Worker>(handle)->request; }

// Reads values in turn, each as the type of the field that it goes into.
template <size_t N>
class Fields {
 public:
  Fields(JNIEnv* env, jlongArray array) { env->GetLongArrayRegion(array, 0, N, values_.data()); }

  template <typename... Targets>
  void into(Targets&... targets) {
    static_assert(sizeof...(Targets) == N);
    size_t next = 0;
    ((targets = static_cast<Targets>(values_[next++])), ...);
  }

 private:
  std::array<jlong, N> values_{};
};

// The order is that of coffer.mount.fuse.Request.describe.
fuse_entry_param entry_from(JNIEnv* env, jlongArray array) {
  fuse_entry_param entry{};
  struct stat& s = entry.attr;
  Fields<kEntryFields>(env, array)
      .into(entry.ino, entry.entry_timeout, s.st_ino, s.st_mode, s.st_nlink, s.st_uid, s.st_gid,
            s.st_size, s.st_blocks, s.st_atim.tv_sec, s.st_atim.tv_nsec, s.st_mtim.tv_sec,
            s.st_mtim.tv_nsec, s.st_ctim.tv_sec, s.st_ctim.tv_nsec);
  s.st_blksize = kBlockSize;
  entry.attr_timeout = kAttributeSeconds;
  return entry;
}

fuse_file_info file_info(jlong file, bool keep_cache) {
  fuse_file_info info{};
  info.fh = static_cast<uint64_t>(file);
  info.keep_cache = keep_cache;
  return info;
}

}  // namespace

NATIVE(jint, replyError)(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jint error) {
  return fuse_reply_err(request(handle), error);
}

NATIVE(jint, replyEntry)(JNIEnv* env, jclass /*type*/, jlong handle, jlongArray fields) {
  const fuse_entry_param entry = entry_from(env, fields);
  return fuse_reply_entry(request(handle), &entry);
}

NATIVE(jint, replyAttributes)(JNIEnv* env, jclass /*type*/, jlong handle, jlongArray fields) {
  const fuse_entry_param entry = entry_from(env, fields);
  return fuse_reply_attr(request(handle), &entry.attr, entry.attr_timeout);
}

NATIVE(jint, replyCreated)
(JNIEnv* env, jclass /*type*/, jlong handle, jlongArray fields, jlong file, jboolean uncached) {
  const fuse_entry_param entry = entry_from(env, fields);
  fuse_file_info info = file_info(file, false);
  info.direct_io = uncached == JNI_TRUE && newer_protocol::maps_uncached_files();
  return fuse_reply_create(request(handle), &entry, &info);
}

NATIVE(jint, replyOpened)
(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jlong file, jboolean keep_cache) {
  const fuse_file_info info = file_info(file, keep_cache == JNI_TRUE);
  return fuse_reply_open(request(handle), &info);
}

NATIVE(jint, replyWritten)(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jint count) {
  return fuse_reply_write(request(handle), static_cast<size_t>(count));
}

NATIVE(jint, replyData)
(JNIEnv* env, jclass /*type*/, jlong handle, jobject buffer, jint start, jint size) {
  const auto* base = static_cast<const char*>(env->GetDirectBufferAddress(buffer));
  return fuse_reply_buf(request(handle), base + start, static_cast<size_t>(size));
}

NATIVE(jint, replyLink)(JNIEnv* env, jclass /*type*/, jlong handle, jbyteArray target) {
  return fuse_reply_readlink(request(handle), from_java(env, target).c_str());
}

NATIVE(jint, replyBytes)(JNIEnv* env, jclass /*type*/, jlong handle, jbyteArray value) {
  const std::string bytes = from_java(env, value);
  return fuse_reply_buf(request(handle), bytes.data(), bytes.size());
}

NATIVE(jint, replySize)(JNIEnv* /*env*/, jclass /*type*/, jlong handle, jint size) {
  return fuse_reply_xattr(request(handle), static_cast<size_t>(size));
}

NATIVE(jint, replySpace)(JNIEnv* env, jclass /*type*/, jlong handle, jlongArray fields) {
  struct statvfs s = {};
  constexpr size_t kSpaceFields = 7;
  Fields<kSpaceFields>(env, fields)
      .into(s.f_frsize, s.f_blocks, s.f_bfree, s.f_bavail, s.f_files, s.f_ffree, s.f_namemax);
  s.f_bsize = s.f_frsize;
  return fuse_reply_statfs(request(handle), &s);
}

NATIVE(jboolean, addToListing)
(JNIEnv* env, jclass /*type*/, jlong handle, jbyteArray name, jlongArray fields, jlong next) {
  Worker& worker = *from_handle<Worker>(handle);
  const std::string text = from_java(env, name);
  const size_t used = worker.listing.size();
  const size_t size = fuse_add_direntry_plus(worker.request, nullptr, 0, text.c_str(), nullptr, 0);
  if (used + size > worker.size) {
    return JNI_FALSE;
  }
  const fuse_entry_param entry = entry_from(env, fields);
  worker.listing.resize(used + size);
  fuse_add_direntry_plus(worker.request, &worker.listing[used], size, text.c_str(), &entry, next);
  return JNI_TRUE;
}

NATIVE(jint, replyListing)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  const Worker& worker = *from_handle<Worker>(handle);
  return fuse_reply_buf(worker.request, worker.listing.data(), worker.listing.size());
}
