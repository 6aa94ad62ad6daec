// Counts a slot's wrong passwords inside the TPM, in an NV index of the type "PIN fail".
//
// The chip's own lockout would not do: every program shares it, and whoever has the computer can
// reset it unless it has a password. Nobody can write this index once it is set up. The owner can
// delete it, but cannot make another of its name, so that only ends the slot.
#pragma once

#include <optional>

#include "tpm_connection.h"

namespace coffer::host::tpm {

// Coffer stops at the first number unless it is told to go on, so that a script which repeats an
// old password cannot end a slot. The chip stops at the second, for good.
constexpr uint32_t kUsualTries = 32;
constexpr uint32_t kMostTries = 64;

struct Counter {
  TPM2_HANDLE index;
  TPM2B_NAME name;      // tells it from a later one at that index
  TPM2B_DIGEST writer;  // the branch of its policy that set it up, needed to take the other

  // Empty if the chip has an owner password, no room or no such type. `session` is salted.
  static std::optional<Counter> make(Connection& tpm, ESYS_TR session, const TPM2B_AUTH& pin);

  // The policy of an object that takes the PIN, and then its own authorization value.
  TPM2B_DIGEST policy() const;

  // Does the first half of that in `policy_session`. A wrong PIN is COFFER_WRONG_SECRET.
  void pass(Connection& tpm, ESYS_TR session, ESYS_TR policy_session, const TPM2B_AUTH& pin) const;

  // Does nothing if it is gone, or if the chip has been given an owner password.
  void remove(Connection& tpm) const;
};

}  // namespace coffer::host::tpm
