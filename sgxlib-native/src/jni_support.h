// Checked copies between Java's arrays and ours, and the one way that a native method fails.
#pragma once

#include <jni.h>

#include <new>

#include "coffer/ecalls.h"
#include "password.h"

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_Native_##name

namespace coffer::host {

inline void check(coffer_status status) {
  if (status != COFFER_OK) {
    throw status;  // NOLINT(cert-err09-cpp,cert-err61-cpp,misc-throw-by-value-catch-by-reference)
  }
}

inline void require(bool condition) { check(condition ? COFFER_OK : COFFER_BAD_ARGUMENT); }

inline void throw_in_java(JNIEnv* env, coffer_status status) {
  if (env->ExceptionCheck() == JNI_TRUE) {
    return;
  }
  jclass type = env->FindClass("coffer/sgx/EnclaveException");
  jmethodID constructor = type == nullptr ? nullptr : env->GetMethodID(type, "<init>", "(I)V");
  jobject exception = constructor == nullptr ? nullptr : env->NewObject(type, constructor, status);
  if (exception != nullptr) {
    env->Throw(static_cast<jthrowable>(exception));
  }
}

// Runs `call`, and turns whatever it throws into an EnclaveException.
template <typename Call>
auto guarded(JNIEnv* env, Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const coffer_status& status) {
    throw_in_java(env, status);
  } catch (const std::bad_alloc&) {
    throw_in_java(env, COFFER_OUT_OF_MEMORY);
  }
  return decltype(call())();
}

inline size_t length(JNIEnv* env, jarray array) {
  require(array != nullptr);
  return static_cast<size_t>(env->GetArrayLength(array));
}

inline void copy_in(JNIEnv* env, jbyteArray array, uint8_t* bytes, size_t size) {
  require(length(env, array) == size);
  env->GetByteArrayRegion(array, 0, static_cast<jsize>(size), reinterpret_cast<jbyte*>(bytes));
}

inline Wiped<uint8_t> copy_in(JNIEnv* env, jbyteArray array, size_t size) {
  Wiped<uint8_t> bytes(size);
  copy_in(env, array, bytes.data(), size);
  return bytes;
}

inline Wiped<uint8_t> copy_in(JNIEnv* env, jbyteArray array) {
  return copy_in(env, array, length(env, array));
}

inline void copy_out(JNIEnv* env, const uint8_t* bytes, size_t size, jbyteArray array) {
  require(length(env, array) == size);
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(size),
                          reinterpret_cast<const jbyte*>(bytes));
}

template <typename T>
T allocated(T reference) {
  check(reference != nullptr ? COFFER_OK : COFFER_OUT_OF_MEMORY);
  return reference;
}

inline jbyteArray new_array(JNIEnv* env, const uint8_t* bytes, size_t size) {
  jbyteArray array = allocated(env->NewByteArray(static_cast<jsize>(size)));
  copy_out(env, bytes, size, array);
  return array;
}

}  // namespace coffer::host
