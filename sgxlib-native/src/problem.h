// How the host's code fails: with an enclave's status, or with why a protection cannot be used.
#pragma once

#include <string>

#include "coffer/ecalls.h"

namespace coffer::host {

struct Problem {
  // coffer.sgx.ProtectionException.Kind lists the same values in the same order.
  enum Kind {
    kAbsent,    // this computer or this build does not have it
    kUnusable,  // it is there, and something that the user can mend is in the way
    kForeign,   // it works, and is not the one that sealed this secret
  };

  Kind kind;
  std::string message;  // whole sentences: the cause, then what mends it
};

inline void check(coffer_status status) {
  if (status == COFFER_OTHER_PROCESSOR) {
    throw Problem{Problem::kForeign,
                  "SGX cannot unseal this device's secret: this is another processor, its SGX keys "
                  "have been reset, its firmware is older than it was, or this Coffer's enclave "
                  "has another signer."};
  }
  if (status != COFFER_OK) {
    throw status;  // NOLINT(cert-err09-cpp,cert-err61-cpp,misc-throw-by-value-catch-by-reference)
  }
}

inline void require(bool condition) { check(condition ? COFFER_OK : COFFER_BAD_ARGUMENT); }

constexpr const char* kSgxDevice = "/dev/sgx_enclave";
constexpr const char* kNoSgx =
    "There is no /dev/sgx_enclave. If the processor has SGX, turn it on in the firmware settings.";
constexpr const char* kNoSimulator =
    "The SGX simulator is only in a checkout that was built with SGX_SDK set.";

// For a build that cannot use SGX, which is worth a word only on a computer that could.
Problem build_lacks_sgx(const std::string& message);

// Throws unless this user can read and write the device. `what` starts a sentence.
void check_device(const std::string& path, const std::string& what, const std::string& if_absent);

}  // namespace coffer::host
