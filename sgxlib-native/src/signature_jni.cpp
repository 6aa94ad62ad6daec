// Checks a member's signature as the enclave does, but outside it: no secret is involved.
#include "jni_support.h"
#include "platform.h"

using namespace coffer::host;

extern "C" JNIEXPORT jboolean JNICALL Java_coffer_sgx_internal_NativeSignatures_verify(
    JNIEnv* env, jclass /*type*/, jbyteArray key, jbyteArray message, jbyteArray signature) {
  return guarded(env, [&]() -> jboolean {
    coffer::PublicKey point{};
    coffer::Signature pair{};
    if (length(env, key) != point.size() || length(env, signature) != pair.size()) {
      return JNI_FALSE;
    }
    copy_in(env, key, point.data(), point.size());
    copy_in(env, signature, pair.data(), pair.size());
    return coffer::platform::p256_verify(point, copy_in(env, message), pair) ? JNI_TRUE : JNI_FALSE;
  });
}
