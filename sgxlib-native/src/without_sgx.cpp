// Stands where sgx/ does in a build without the SDK.
#include "enclaves.h"
#include "problem.h"

namespace coffer::host {

const Ecalls& hardware_enclave() { throw build_lacks_sgx(say("sgx.noSdk")); }

const Ecalls& simulated_enclave() { throw Problem{Problem::kAbsent, say("sgx.noSimulator")}; }

}  // namespace coffer::host
