// Checked copies between Java's arrays and ours, and the one way that a native method fails.
#pragma once

#include <jni.h>

#include <array>
#include <cstring>
#include <new>
#include <vector>

#include "bytes.h"
#include "problem.h"
#include "wiped.h"

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_Native_##name

namespace coffer::host {

// Throws what a static method of coffer.sgx.Native makes, unless Java has an exception already.
template <typename... Arguments>
void throw_in_java(JNIEnv* env, const char* signature, Arguments... arguments) {
  const auto failed = [&] { return env->ExceptionCheck() == JNI_TRUE; };
  jclass type = failed() ? nullptr : env->FindClass("coffer/sgx/Native");
  jmethodID make = failed() ? nullptr : env->GetStaticMethodID(type, "failure", signature);
  jobject exception = failed() ? nullptr : env->CallStaticObjectMethod(type, make, arguments...);
  if (!failed()) {
    env->Throw(static_cast<jthrowable>(exception));
  }
}

inline void throw_status(JNIEnv* env, coffer_status status) {
  throw_in_java(env, "(I)Lcoffer/sgx/EnclaveException;", static_cast<jint>(status));
}

// Each part ends in a zero. They go as bytes, since a path need not be UTF-8.
inline jbyteArray to_java(JNIEnv* env, const Words& words) {
  std::string joined;
  for (const std::string& part : words) {
    joined.append(part).push_back(0);
  }
  const auto size = static_cast<jsize>(joined.size());
  jbyteArray array = env->ExceptionCheck() == JNI_TRUE ? nullptr : env->NewByteArray(size);
  if (array != nullptr) {
    env->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(joined.data()));
  }
  return array;
}

// Runs `call`, and turns whatever it throws into an EnclaveException.
template <typename Call>
auto guarded(JNIEnv* env, Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const coffer_status& status) {
    throw_status(env, status);
  } catch (const Failure& failure) {
    throw_status(env, failure.status);
  } catch (const Problem& problem) {
    throw_in_java(env, "(I[B[B)Lcoffer/sgx/EnclaveException;", static_cast<jint>(problem.kind),
                  to_java(env, problem.cause), to_java(env, problem.advice));
  } catch (const std::bad_alloc&) {
    throw_status(env, COFFER_OUT_OF_MEMORY);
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

// For public bytes of a fixed size.
template <size_t N>
std::array<uint8_t, N> copy_in(JNIEnv* env, jbyteArray array) {
  std::array<uint8_t, N> bytes{};
  copy_in(env, array, bytes.data(), N);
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

inline jbyteArray new_array(JNIEnv* env, View bytes) {
  return new_array(env, bytes.data(), bytes.size());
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
