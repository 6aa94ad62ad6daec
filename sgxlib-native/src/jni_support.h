// Checked copies between Java's arrays and ours, and the one way that a native method fails.
#pragma once

#include <jni.h>

#include <cstring>
#include <new>
#include <vector>

#include "coffer/ecalls.h"
#include "problem.h"
#include "wiped.h"

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_Native_##name

namespace coffer::host {

// `code` is a Problem's kind if there is a message, and else a status.
inline void throw_in_java(JNIEnv* env, int code, const char* message) {
  const auto failed = [&] { return env->ExceptionCheck() == JNI_TRUE; };
  jclass type = failed() ? nullptr : env->FindClass("coffer/sgx/Native");
  const char* signature = "(ILjava/lang/String;)Lcoffer/sgx/EnclaveException;";
  jmethodID make = failed() ? nullptr : env->GetStaticMethodID(type, "failure", signature);
  jstring text = failed() || message == nullptr ? nullptr : env->NewStringUTF(message);
  jobject exception = failed() ? nullptr : env->CallStaticObjectMethod(type, make, code, text);
  if (!failed()) {
    env->Throw(static_cast<jthrowable>(exception));
  }
}

// Runs `call`, and turns whatever it throws into an EnclaveException.
template <typename Call>
auto guarded(JNIEnv* env, Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const coffer_status& status) {
    throw_in_java(env, status, nullptr);
  } catch (const Problem& problem) {
    throw_in_java(env, problem.kind, problem.message.c_str());
  } catch (const std::bad_alloc&) {
    throw_in_java(env, COFFER_OUT_OF_MEMORY, nullptr);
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

// For public bytes of any size.
inline std::vector<uint8_t> copy_in(JNIEnv* env, jbyteArray array) {
  std::vector<uint8_t> bytes(length(env, array));
  copy_in(env, array, bytes.data(), bytes.size());
  return bytes;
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

inline uint8_t* region(JNIEnv* env, jobject buffer, jint offset, jint size) {
  require(buffer != nullptr && offset >= 0 && size >= 0);
  auto* base = static_cast<uint8_t*>(env->GetDirectBufferAddress(buffer));
  require(base != nullptr && jlong{offset} + size <= env->GetDirectBufferCapacity(buffer));
  return base + offset;
}

// A whole direct ByteBuffer that holds a secret.
template <typename T>
Wiped<T> copy_direct(JNIEnv* env, jobject buffer) {
  const uint8_t* bytes = region(env, buffer, 0, 0);
  Wiped<T> copy(static_cast<size_t>(env->GetDirectBufferCapacity(buffer)) / sizeof(T));
  key_memory::run([&] { std::memcpy(copy.data(), bytes, copy.size() * sizeof(T)); });
  return copy;
}

}  // namespace coffer::host
