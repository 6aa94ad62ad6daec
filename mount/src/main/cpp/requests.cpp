// Receives requests, and hands their arguments to Java.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "announcer.h"
#include "newer_protocol.h"
#include "request_scheduler.h"
#include "worker.h"

namespace coffer::fuse {
namespace {

constexpr unsigned kMaxWrite = 1U << 20U;
constexpr jlong kAbsent = -1;

thread_local Worker* current = nullptr;

template <typename... Numbers>
Worker& note(Operation operation, fuse_req_t request, fuse_ino_t node, Numbers... numbers) {
  const fuse_ctx* caller = fuse_req_ctx(request);
  current->operation = operation;
  current->request = request;
  current->caller = caller->pid;
  const jlong flags = current->flags | (announcer::is_calling(caller->pid) ? kAnnouncing : 0);
  current->arguments = {static_cast<jlong>(node), caller->uid, caller->gid, flags,
                        static_cast<jlong>(numbers)...};
  return *current;
}

bool writes(const fuse_file_info* file) { return (file->flags & O_ACCMODE) != O_RDONLY; }

void init(void* /*context*/, fuse_conn_info* connection) {
  connection->max_write = kMaxWrite;
  newer_protocol::ask(connection, current->buffer.mem);
  // With this the kernel would not say which writes have to clear set-id bits.
  connection->want &= ~static_cast<unsigned>(FUSE_CAP_HANDLE_KILLPRIV);
}

void forget_multi(fuse_req_t request, size_t count, fuse_forget_data* nodes) {
  current->operation = Operation::kForget;
  current->forgotten.clear();
  for (size_t i = 0; i < count; ++i) {
    current->forgotten.push_back(static_cast<jlong>(nodes[i].ino));
    current->forgotten.push_back(static_cast<jlong>(nodes[i].nlookup));
  }
  fuse_reply_none(request);
}

void setattr(fuse_req_t request, fuse_ino_t node, struct stat* to, int valid,
             fuse_file_info* file) {
  const auto given = [&](int flag, auto value) {
    return (valid & flag) != 0 ? static_cast<jlong>(value) : kAbsent;
  };
  const auto nanos = [&](int flag, int now, const timespec& time) {
    if ((valid & now) != 0) {
      return UTIME_NOW;
    }
    return (valid & flag) != 0 ? time.tv_nsec : UTIME_OMIT;
  };
  note(Operation::kSetAttributes, request, node,
       file != nullptr ? static_cast<jlong>(file->fh) : kAbsent,
       given(FUSE_SET_ATTR_MODE, to->st_mode), given(FUSE_SET_ATTR_UID, to->st_uid),
       given(FUSE_SET_ATTR_GID, to->st_gid), given(FUSE_SET_ATTR_SIZE, to->st_size),
       to->st_atim.tv_sec, nanos(FUSE_SET_ATTR_ATIME, FUSE_SET_ATTR_ATIME_NOW, to->st_atim),
       to->st_mtim.tv_sec, nanos(FUSE_SET_ATTR_MTIME, FUSE_SET_ATTR_MTIME_NOW, to->st_mtim));
}

void add_name_handlers(fuse_lowlevel_ops& on) {
  on.lookup = [](fuse_req_t request, fuse_ino_t parent, const char* name) {
    note(Operation::kLookup, request, parent).names = {name};
  };
  on.mknod = [](fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode, dev_t) {
    note(Operation::kMakeNode, request, parent, mode).names = {name};
  };
  on.mkdir = [](fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
    note(Operation::kMakeDirectory, request, parent, mode).names = {name};
  };
  on.create = [](fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
                 fuse_file_info* file) {
    note(Operation::kCreate, request, parent, mode, (file->flags & O_EXCL) != 0).names = {name};
  };
  on.unlink = [](fuse_req_t request, fuse_ino_t parent, const char* name) {
    note(Operation::kUnlink, request, parent).names = {name};
  };
  on.rmdir = [](fuse_req_t request, fuse_ino_t parent, const char* name) {
    note(Operation::kRemoveDirectory, request, parent).names = {name};
  };
  on.symlink = [](fuse_req_t request, const char* target, fuse_ino_t parent, const char* name) {
    note(Operation::kSymlink, request, parent).names = {name, target};
  };
  on.rename = [](fuse_req_t request, fuse_ino_t parent, const char* name, fuse_ino_t new_parent,
                 const char* new_name, unsigned flags) {
    note(Operation::kRename, request, parent, new_parent, flags).names = {name, new_name};
  };
  on.link = [](fuse_req_t request, fuse_ino_t node, fuse_ino_t parent, const char* name) {
    note(Operation::kLink, request, parent, node).names = {name};
  };
}

void add_file_handlers(fuse_lowlevel_ops& on) {
  on.open = [](fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
    note(Operation::kOpen, request, node, writes(file), (file->flags & O_TRUNC) != 0);
  };
  on.read = [](fuse_req_t request, fuse_ino_t node, size_t size, off_t at, fuse_file_info* file) {
    note(Operation::kRead, request, node, file->fh, at, size).bulk = size;
  };
  on.write = [](fuse_req_t request, fuse_ino_t node, const char* data, size_t size, off_t at,
                fuse_file_info* file) {
    Worker& worker =
        note(Operation::kWrite, request, node, file->fh, at, (file->flags & O_DSYNC) != 0);
    worker.data = data;
    worker.size = size;
    worker.bulk = size;
  };
  on.fallocate = [](fuse_req_t request, fuse_ino_t node, int mode, off_t at, off_t size,
                    fuse_file_info* file) {
    note(Operation::kAllocate, request, node, file->fh, at, size, mode);
  };
  on.copy_file_range = [](fuse_req_t request, fuse_ino_t, off_t from, fuse_file_info* source,
                          fuse_ino_t node, off_t to, fuse_file_info* target, size_t size, int) {
    note(Operation::kCopyRange, request, node, target->fh, to, size, source->fh, from);
  };
  on.fsync = [](fuse_req_t request, fuse_ino_t node, int data_only, fuse_file_info* file) {
    note(Operation::kSync, request, node, file->fh, data_only);
  };
  on.release = [](fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
    note(Operation::kRelease, request, node, file->fh);
  };
}

void add_extended_handlers(fuse_lowlevel_ops& on) {
  on.getxattr = [](fuse_req_t request, fuse_ino_t node, const char* name, size_t room) {
    note(Operation::kGetExtended, request, node, room).names = {name};
  };
  on.setxattr = [](fuse_req_t request, fuse_ino_t node, const char* name, const char* value,
                   size_t size, int flags) {
    Worker& worker = note(Operation::kSetExtended, request, node, flags);
    worker.names = {name};
    worker.data = value;
    worker.size = size;
  };
  on.listxattr = [](fuse_req_t request, fuse_ino_t node, size_t room) {
    note(Operation::kListExtended, request, node, room);
  };
  on.removexattr = [](fuse_req_t request, fuse_ino_t node, const char* name) {
    note(Operation::kRemoveExtended, request, node).names = {name};
  };
}

void add_directory_handlers(fuse_lowlevel_ops& on) {
  on.opendir = [](fuse_req_t request, fuse_ino_t node, fuse_file_info*) {
    note(Operation::kOpenDirectory, request, node);
  };
  // With no plain readdir beside it, the kernel takes attributes with every listing.
  on.readdirplus = [](fuse_req_t request, fuse_ino_t node, size_t size, off_t at,
                      fuse_file_info* file) {
    Worker& worker = note(Operation::kReadDirectory, request, node, file->fh, at);
    worker.size = size;
    worker.listing.clear();
  };
  on.fsyncdir = [](fuse_req_t request, fuse_ino_t node, int, fuse_file_info*) {
    note(Operation::kSyncDirectory, request, node);
  };
  on.releasedir = [](fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
    note(Operation::kReleaseDirectory, request, node, file->fh);
  };
}

// What has no handler gets ENOSYS once, and the kernel stops asking: flush, since whatever comes
// next stores held writes; and locks, which it then keeps itself.
fuse_lowlevel_ops make_handlers() {
  fuse_lowlevel_ops on{};
  on.init = init;
  on.forget_multi = forget_multi;
  on.forget = [](fuse_req_t request, fuse_ino_t node, uint64_t count) {
    fuse_forget_data one{node, count};
    forget_multi(request, 1, &one);
  };
  on.getattr = [](fuse_req_t request, fuse_ino_t node, fuse_file_info*) {
    note(Operation::kGetAttributes, request, node);
  };
  on.setattr = setattr;
  on.readlink = [](fuse_req_t request, fuse_ino_t node) {
    note(Operation::kReadLink, request, node);
  };
  on.statfs = [](fuse_req_t request, fuse_ino_t node) { note(Operation::kStatfs, request, node); };
  add_name_handlers(on);
  add_file_handlers(on);
  add_extended_handlers(on);
  add_directory_handlers(on);
  return on;
}

}  // namespace

const fuse_lowlevel_ops& handlers() {
  static const fuse_lowlevel_ops all = make_handlers();
  return all;
}

}  // namespace coffer::fuse

using namespace coffer::fuse;

NATIVE(jint, receive)(JNIEnv* env, jclass /*type*/, jlong handle, jlongArray arguments) {
  Worker& worker = *from_handle<Worker>(handle);
  current = &worker;
  worker.scheduler->receive(worker);
  env->SetLongArrayRegion(arguments, 0, kArguments, worker.arguments.data());
  return static_cast<jint>(worker.operation);
}

NATIVE(jint, thread)(JNIEnv* /*env*/, jclass /*type*/, jlong handle) {
  return from_handle<Worker>(handle)->caller;
}

NATIVE(jbyteArray, name)(JNIEnv* env, jclass /*type*/, jlong handle, jint index) {
  return to_java(env, from_handle<Worker>(handle)->names[static_cast<size_t>(index)]);
}

NATIVE(jobject, data)(JNIEnv* env, jclass /*type*/, jlong handle) {
  const Worker& worker = *from_handle<Worker>(handle);
  return env->NewDirectByteBuffer(const_cast<char*>(worker.data), static_cast<jlong>(worker.size));
}

NATIVE(jlongArray, forgotten)(JNIEnv* env, jclass /*type*/, jlong handle) {
  const std::vector<jlong>& pairs = from_handle<Worker>(handle)->forgotten;
  const auto size = static_cast<jsize>(pairs.size());
  jlongArray array = env->NewLongArray(size);
  if (array != nullptr) {
    env->SetLongArrayRegion(array, 0, size, pairs.data());
  }
  return array;
}
