// Stands where sgx/ does in a build without the SDK.
#include "enclaves.h"
#include "problem.h"

namespace coffer::host {

const Ecalls& hardware_enclave() {
  throw build_lacks_sgx(
      "This Coffer was built without the Intel SGX SDK. Install a build that was made with it.");
}

const Ecalls& simulated_enclave() { throw Problem{Problem::kAbsent, kNoSimulator}; }

}  // namespace coffer::host
