// The three places where the enclave can run, behind one set of calls.
#pragma once

#include <functional>
#include <vector>

#include "coffer/ecalls.h"

// A new ECALL goes in ecalls.h, in coffer.edl and here.
#define COFFER_EACH_ECALL(X) \
  X(new_device)              \
  X(create)                  \
  X(recover)                 \
  X(request)                 \
  X(amend)                   \
  X(overrule)                \
  X(reseal_slot)             \
  X(verifier)                \
  X(unlock)                  \
  X(update)                  \
  X(lock)                    \
  X(sign)                    \
  X(sign_head)               \
  X(sign_recovery_head)      \
  X(sign_statement)          \
  X(new_header)              \
  X(seal)                    \
  X(open)

namespace coffer::host {

// Any thread may call these. Besides returning a status, they may throw a Problem.
struct Ecalls {
#define COFFER_FIELD(name) std::function<decltype(ecall_##name)> name;
  COFFER_EACH_ECALL(COFFER_FIELD)
#undef COFFER_FIELD

  // Only SGX has those of sgx/attestation.h. The second returns a quote, or throws its status.
  std::function<coffer_status(coffer_device*)> new_confined_device;
  std::function<std::vector<uint8_t>(const coffer_factors*, const coffer_note*,
                                     const uint8_t* vault_id, coffer_enrolment*)>
      attested_request;
};

// An ordinary library in this process, which runs on stacks in key memory.
const Ecalls& library_enclave();

// Each is loaded on first use, or else throws a Problem.
const Ecalls& hardware_enclave();
const Ecalls& simulated_enclave();

}  // namespace coffer::host
