// The native half of coffer.core.watch.Inotify. Failures return -errno.
#include <jni.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <string>

#include "path.h"

using coffer::posix::retrying;

#define NATIVE(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_coffer_core_watch_Inotify_##name

NATIVE(jint, open)(JNIEnv* /*env*/, jclass /*type*/) {
  return retrying([] { return inotify_init1(IN_CLOEXEC | IN_NONBLOCK); });
}

NATIVE(jint, add)(JNIEnv* env, jclass /*type*/, jint fd, jbyteArray bytes, jint mask) {
  const jsize size = env->GetArrayLength(bytes);
  std::string path(static_cast<size_t>(size), '\0');
  env->GetByteArrayRegion(bytes, 0, size, reinterpret_cast<jbyte*>(path.data()));
  return retrying([&] { return inotify_add_watch(fd, path.c_str(), static_cast<uint32_t>(mask)); });
}

NATIVE(void, remove)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jint watch) {
  inotify_rm_watch(fd, watch);
}

NATIVE(jboolean, await)(JNIEnv* /*env*/, jclass /*type*/, jint fd, jint millis) {
  pollfd events{fd, POLLIN, 0};
  return retrying([&] { return poll(&events, 1, millis); }) > 0 ? JNI_TRUE : JNI_FALSE;
}

NATIVE(jint, read)(JNIEnv* env, jclass /*type*/, jint fd, jobject into) {
  void* room = env->GetDirectBufferAddress(into);
  const auto size = static_cast<size_t>(env->GetDirectBufferCapacity(into));
  return static_cast<jint>(retrying([&] { return read(fd, room, size); }));
}

NATIVE(void, close)(JNIEnv* /*env*/, jclass /*type*/, jint fd) { close(fd); }
