// The native halves of coffer.sgx.TpmSecret and of coffer.sgx.internal.NativeTpm.
#include "jni_support.h"
#include "password.h"
#include "protection.h"
#include "tpm.h"
#include "tpm_evidence.h"

#define SECRET(result, name) extern "C" JNIEXPORT result JNICALL Java_coffer_sgx_TpmSecret_##name
#define EVIDENCE(name) \
  extern "C" JNIEXPORT jobjectArray JNICALL Java_coffer_sgx_internal_NativeTpm_##name

namespace {

using namespace coffer::host;

std::string tcti_of(JNIEnv* env, jbyteArray name) {
  const std::vector<uint8_t> bytes = copy_in(env, name);
  return bytes.empty() ? tpm::configured() : std::string(bytes.begin(), bytes.end());
}

jobjectArray new_arrays(JNIEnv* env, const std::array<tpm::Bytes, 3>& parts) {
  jobjectArray all = allocated(env->NewObjectArray(static_cast<jsize>(parts.size()),
                                                   allocated(env->FindClass("[B")), nullptr));
  jsize next = 0;
  for (const tpm::Bytes& part : parts) {
    env->SetObjectArrayElement(all, next++, new_array(env, part));
  }
  return all;
}

}  // namespace

SECRET(jbyteArray, seal)
(JNIEnv* env, jclass /*type*/, jobject password, jbyteArray salt, jint memory_kib, jint passes,
 jint lanes) {
  return guarded(env, [&] {
    Wiped<uint8_t> stretched(COFFER_KEY_SIZE);
    check(stretch(copy_direct<uint8_t>(env, password), copy_in(env, salt),
                  {static_cast<uint32_t>(memory_kib), static_cast<uint32_t>(passes),
                   static_cast<uint32_t>(lanes)},
                  stretched.data()));
    const std::vector<uint8_t> blob = new_tpm_device(stretched.data());
    return new_array(env, blob);
  });
}

SECRET(void, free)(JNIEnv* env, jclass /*type*/, jbyteArray blob) {
  guarded(env, [&] { tpm::release(tpm::configured(), copy_in(env, blob)); });
}

EVIDENCE(offer)(JNIEnv* env, jclass /*type*/, jbyteArray tcti, jbyteArray request) {
  return guarded(env, [&] {
    return new_arrays(env, tpm::offer(tcti_of(env, tcti), copy_in<COFFER_ID_SIZE>(env, request)));
  });
}

EVIDENCE(answer)
(JNIEnv* env, jclass /*type*/, jbyteArray tcti, jbyteArray request, jbyteArray credential) {
  return guarded(env, [&] {
    return new_arrays(env, tpm::answer(tcti_of(env, tcti), copy_in<COFFER_ID_SIZE>(env, request),
                                       copy_in(env, credential)));
  });
}
