// How the host's code fails: with an enclave's status, or with why a protection cannot be used.
#pragma once

#include <string>
#include <vector>

#include "coffer/ecalls.h"

namespace coffer::host {

// A key of coffer/sgx/messages.properties, then its arguments.
using Words = std::vector<std::string>;

// The key has to be a literal, so that MessagesTest can check the call.
template <typename... Arguments>
Words say(const char* key, const Arguments&... arguments) {
  return {std::string(key), arguments...};
}

struct Problem {
  // coffer.sgx.ProtectionException.Kind lists the same values in the same order.
  enum Kind {
    kAbsent,    // this computer or this build does not have it
    kUnusable,  // it is there, and something that the user can mend is in the way
    kForeign,   // it works, and is not the one that sealed this secret
  };

  Kind kind;
  Words cause;
  Words advice{};  // none if the cause says what mends it
};

inline void check(coffer_status status) {
  if (status == COFFER_OTHER_PROCESSOR) {
    throw Problem{Problem::kForeign, say("sgx.otherProcessor")};
  }
  if (status != COFFER_OK) {
    throw status;  // NOLINT(cert-err09-cpp,cert-err61-cpp,misc-throw-by-value-catch-by-reference)
  }
}

inline void require(bool condition) { check(condition ? COFFER_OK : COFFER_BAD_ARGUMENT); }

// Takes the result of a call to OpenSSL, or whether any other has worked.
inline void succeed(int result) { check(result > 0 ? COFFER_OK : COFFER_PLATFORM_FAILED); }

constexpr const char* kSgxDevice = "/dev/sgx_enclave";

// For a build that cannot use SGX, which is worth a word only on a computer that could.
Problem build_lacks_sgx(const Words& cause);

// As Intel's tables spell the SDK's errors.
std::string in_hex(unsigned status);

// Throws unless this user can read and write the device.
void check_device(const std::string& path, const Words& if_absent, const Words& if_denied);

}  // namespace coffer::host
