// Mounts, and sets the vault process apart. A process serves one mount and ends with it, so
// neither the session nor its workers are ever freed.
#include <linux/fuse.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "newer_protocol.h"
#include "request_scheduler.h"
#include "worker.h"

using namespace coffer::fuse;

namespace {

// libfuse and fusermount3 say why they failed on standard error, and nowhere else.
class CapturedErrors {
 public:
  CapturedErrors() : saved_(dup(STDERR_FILENO)), file_(memfd_create("errors", MFD_CLOEXEC)) {
    if (saved_ >= 0 && file_ >= 0) {
      dup2(file_, STDERR_FILENO);
    }
  }
  CapturedErrors(const CapturedErrors&) = delete;
  CapturedErrors& operator=(const CapturedErrors&) = delete;
  ~CapturedErrors() {
    if (saved_ >= 0) {
      dup2(saved_, STDERR_FILENO);
      close(saved_);
    }
    if (file_ >= 0) {
      close(file_);
    }
  }

  std::string text() const {
    std::array<char, 1024> bytes{};
    const ssize_t size = file_ < 0 ? 0 : pread(file_, bytes.data(), bytes.size(), 0);
    return {bytes.data(), size > 0 ? static_cast<size_t>(size) : 0};
  }

 private:
  int saved_;
  int file_;
};

// Returns null, with the reason in `error[0]`, if it cannot.
fuse_session* mount_session(JNIEnv* env, jbyteArray path, jbyteArray options, jobjectArray error) {
  const CapturedErrors errors;
  std::string program = "coffer";
  std::string flag = "-o" + from_java(env, options);
  std::array<char*, 3> words{program.data(), flag.data(), nullptr};
  fuse_args arguments = FUSE_ARGS_INIT(2, words.data());
  fuse_session* session = fuse_session_new(&arguments, &handlers(), sizeof handlers(), nullptr);
  fuse_opt_free_args(&arguments);
  if (session != nullptr && fuse_session_mount(session, from_java(env, path).c_str()) == 0) {
    return session;
  }
  env->SetObjectArrayElement(error, 0, to_java(env, errors.text()));
  if (session != nullptr) {
    fuse_session_destroy(session);
  }
  return nullptr;
}

}  // namespace

NATIVE(jlong, mount)
(JNIEnv* env, jclass /*type*/, jbyteArray path, jbyteArray options, jobjectArray error) {
  fuse_session* session = mount_session(env, path, options, error);
  if (session == nullptr) {
    return 0;
  }
  newer_protocol::prepare(session);
  return reinterpret_cast<jlong>(new RequestScheduler(session));
}

NATIVE(jboolean, tryMount)
(JNIEnv* env, jclass /*type*/, jbyteArray path, jbyteArray options, jobjectArray error) {
  fuse_session* session = mount_session(env, path, options, error);
  if (session == nullptr) {
    return JNI_FALSE;
  }
  fuse_session_unmount(session);
  fuse_session_destroy(session);
  return JNI_TRUE;
}

NATIVE(jlong, newWorker)(JNIEnv* /*env*/, jclass /*type*/, jlong session) {
  auto* worker = new Worker;
  worker->scheduler = from_handle<RequestScheduler>(session);
  return reinterpret_cast<jlong>(worker);
}

// FUSE_NOTIFY_PRUNE, of Linux 6.18, which older headers and libfuse lack. It drops only what memory
// pressure could, and waits for no request. Invalidating a name is no substitute: that detaches
// mounts on it, fails getcwd below it, and waits for its directory's lock even through SIGKILL.
NATIVE(jboolean, prune)(JNIEnv* env, jclass /*type*/, jlong session, jlongArray nodes) {
  constexpr int32_t kPrune = 9;
  const jsize count = env->GetArrayLength(nodes);
  std::vector<jlong> ids(static_cast<size_t>(count));
  env->GetLongArrayRegion(nodes, 0, count, ids.data());
  struct {
    fuse_out_header header;
    uint32_t count;
    std::array<uint32_t, 3> unused;
  } notice{{0, kPrune, 0}, static_cast<uint32_t>(count), {}};
  const std::array<iovec, 2> parts{
      {{&notice, sizeof notice}, {ids.data(), ids.size() * sizeof(jlong)}}};
  notice.header.len = static_cast<uint32_t>(parts[0].iov_len + parts[1].iov_len);
  const int device = from_handle<RequestScheduler>(session)->device();
  return writev(device, parts.data(), parts.size()) >= 0 || errno != EINVAL ? JNI_TRUE : JNI_FALSE;
}

// Unlike invalidating a name or pages, this waits for no lock that a request may hold.
NATIVE(void, expireAttributes)(JNIEnv* /*env*/, jclass /*type*/, jlong session, jlong node) {
  fuse_lowlevel_notify_inval_inode(from_handle<RequestScheduler>(session)->session(),
                                   static_cast<fuse_ino_t>(node), -1, 0);
}

NATIVE(void, leaveTerminal)(JNIEnv* /*env*/, jclass /*type*/) { setsid(); }
