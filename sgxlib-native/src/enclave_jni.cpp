// The native half of coffer.sgx.Native: checks Java's arguments and makes the ECALLs.
#include <jni.h>

#include <algorithm>
#include <array>
#include <new>

#include "coffer/ecalls.h"
#include "password.h"

namespace {

using coffer::host::Wiped;

void check(coffer_status status) {
  if (status != COFFER_OK) {
    throw status;  // NOLINT(cert-err09-cpp,cert-err61-cpp,misc-throw-by-value-catch-by-reference)
  }
}

void require(bool condition) { check(condition ? COFFER_OK : COFFER_BAD_ARGUMENT); }

void throw_in_java(JNIEnv* env, coffer_status status) {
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

size_t length(JNIEnv* env, jarray array) {
  require(array != nullptr);
  return static_cast<size_t>(env->GetArrayLength(array));
}

void copy_in(JNIEnv* env, jbyteArray array, uint8_t* bytes, size_t size) {
  require(length(env, array) == size);
  env->GetByteArrayRegion(array, 0, static_cast<jsize>(size), reinterpret_cast<jbyte*>(bytes));
}

Wiped<uint8_t> copy_in(JNIEnv* env, jbyteArray array, size_t size) {
  Wiped<uint8_t> bytes(size);
  copy_in(env, array, bytes.data(), size);
  return bytes;
}

Wiped<uint8_t> copy_in(JNIEnv* env, jbyteArray array) {
  return copy_in(env, array, length(env, array));
}

void copy_out(JNIEnv* env, const uint8_t* bytes, size_t size, jbyteArray array) {
  require(length(env, array) == size);
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(size),
                          reinterpret_cast<const jbyte*>(bytes));
}

template <typename T>
T allocated(T reference) {
  check(reference != nullptr ? COFFER_OK : COFFER_OUT_OF_MEMORY);
  return reference;
}

jbyteArray new_array(JNIEnv* env, const uint8_t* bytes, size_t size) {
  jbyteArray array = allocated(env->NewByteArray(static_cast<jsize>(size)));
  copy_out(env, bytes, size, array);
  return array;
}

// Reads a coffer.sgx.Native.Factors and stretches its password, which never returns to Java.
Wiped<coffer_factors> stretched(JNIEnv* env, jobject source) {
  require(source != nullptr);
  jclass type = env->GetObjectClass(source);
  const auto bytes = [&](const char* name) {
    jfieldID field = allocated(env->GetFieldID(type, name, "[B"));
    return copy_in(env, static_cast<jbyteArray>(env->GetObjectField(source, field)));
  };
  const auto number = [&](const char* name) {
    jfieldID field = allocated(env->GetFieldID(type, name, "I"));
    return static_cast<uint32_t>(env->GetIntField(source, field));
  };
  Wiped<coffer_factors> result(1);
  coffer_factors& factors = *result.data();
  const Wiped<uint8_t> device = bytes("device");
  require(device.size() <= sizeof factors.device.bytes);
  factors.device.size = static_cast<uint32_t>(device.size());
  std::copy_n(device.data(), device.size(), factors.device.bytes);
  check(coffer::host::stretch(bytes("password"), bytes("salt"),
                              {number("memoryKib"), number("passes"), number("lanes")},
                              factors.stretched_password));
  return result;
}

// Fills the two arrays, and returns the record.
jbyteArray hand_over(JNIEnv* env, const coffer_enrolment& enrolment, jbyteArray vault_id,
                     jbyteArray slot_keys) {
  copy_out(env, enrolment.vault_id, sizeof enrolment.vault_id, vault_id);
  copy_out(env, enrolment.slot_keys, sizeof enrolment.slot_keys, slot_keys);
  return new_array(env, enrolment.record, enrolment.record_size);
}

uint8_t* region(JNIEnv* env, jobject buffer, jint offset, jint size) {
  require(buffer != nullptr && offset >= 0 && size >= 0);
  auto* base = static_cast<uint8_t*>(env->GetDirectBufferAddress(buffer));
  require(base != nullptr && jlong{offset} + size <= env->GetDirectBufferCapacity(buffer));
  return base + offset;
}

}  // namespace

#define NATIVE(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_Native_##name

NATIVE(jcharArray, compose)(JNIEnv* env, jclass /*type*/, jcharArray text) {
  return guarded(env, [&] {
    Wiped<uint16_t> chars(length(env, text));
    env->GetCharArrayRegion(text, 0, static_cast<jsize>(chars.size()), chars.data());
    const Wiped<uint16_t> composed = coffer::host::compose(chars);
    const auto size = static_cast<jsize>(composed.size());
    jcharArray result = allocated(env->NewCharArray(size));
    env->SetCharArrayRegion(result, 0, size, composed.data());
    return result;
  });
}

NATIVE(jbyteArray, newDevice)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, [&] {
    Wiped<coffer_device> device(1);
    check(ecall_new_device(device.data()));
    return new_array(env, device.data()->bytes, device.data()->size);
  });
}

NATIVE(jbyteArray, create)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray vault_id, jbyteArray slot_keys,
 jbyteArray recovery_key) {
  return guarded(env, [&] {
    Wiped<coffer_enrolment> enrolment(1);
    Wiped<uint8_t> key(COFFER_KEY_SIZE);
    check(ecall_create(stretched(env, factors).data(), enrolment.data(), key.data()));
    copy_out(env, key.data(), key.size(), recovery_key);
    return hand_over(env, *enrolment.data(), vault_id, slot_keys);
  });
}

NATIVE(jbyteArray, recover)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray recovery_key, jbyteArray roster,
 jbyteArray vault_id, jbyteArray slot_keys) {
  return guarded(env, [&] {
    Wiped<coffer_enrolment> enrolment(1);
    const Wiped<uint8_t> records = copy_in(env, roster);
    check(ecall_recover(stretched(env, factors).data(),
                        copy_in(env, recovery_key, COFFER_KEY_SIZE).data(), records.data(),
                        records.size(), enrolment.data()));
    return hand_over(env, *enrolment.data(), vault_id, slot_keys);
  });
}

NATIVE(jbyteArray, resealSlot)
(JNIEnv* env, jclass /*type*/, jobject old_factors, jbyteArray slot_keys, jobject new_factors) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_SLOT_KEYS_SIZE> resealed{};
    check(ecall_reseal_slot(stretched(env, old_factors).data(),
                            copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(),
                            stretched(env, new_factors).data(), resealed.data()));
    return new_array(env, resealed.data(), resealed.size());
  });
}

NATIVE(jlong, unlock)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray slot_keys, jbyteArray roster,
 jbyteArray name_key) {
  return guarded(env, [&] {
    Wiped<uint8_t> key(COFFER_NAME_KEY_SIZE);
    require(length(env, name_key) == key.size());
    const Wiped<uint8_t> records = copy_in(env, roster);
    uint64_t session = 0;
    check(ecall_unlock(stretched(env, factors).data(),
                       copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(), records.data(),
                       records.size(), &session, key.data()));
    copy_out(env, key.data(), key.size(), name_key);
    return static_cast<jlong>(session);
  });
}

NATIVE(void, lock)(JNIEnv* env, jclass /*type*/, jlong session) {
  guarded(env, [&] { check(ecall_lock(static_cast<uint64_t>(session))); });
}

NATIVE(jbyteArray, newHeader)(JNIEnv* env, jclass /*type*/, jlong session, jbyte kind) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_HEADER_SIZE> header{};
    check(ecall_new_header(static_cast<uint64_t>(session), static_cast<uint8_t>(kind),
                           header.data()));
    return new_array(env, header.data(), header.size());
  });
}

NATIVE(void, transform)
(JNIEnv* env, jclass /*type*/, jboolean seal, jlong session, jbyteArray header, jlong first_block,
 jobject input, jint input_offset, jint input_size, jobject output, jint output_offset,
 jint output_size) {
  guarded(env, [&] {
    std::array<uint8_t, COFFER_HEADER_SIZE> copy{};
    copy_in(env, header, copy.data(), copy.size());
    require(first_block >= 0);
    const auto ecall = seal == JNI_TRUE ? ecall_seal : ecall_open;
    check(ecall(static_cast<uint64_t>(session), copy.data(), static_cast<uint64_t>(first_block),
                region(env, input, input_offset, input_size), static_cast<size_t>(input_size),
                region(env, output, output_offset, output_size), static_cast<size_t>(output_size)));
  });
}
