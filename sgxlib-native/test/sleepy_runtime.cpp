// The SDK's simulator, on a computer that sleeps: a stand-in for its runtime that passes
// every call on, and loses the enclave as hardware does. The simulator alone never would.
//
// It is steered by files in the folder $COFFER_TEST_SLEEP, so that it works in any process:
//   sleep   loses the enclave during the next call, and is removed
//   broken  while it exists, no enclave loads
//   full    appears once a call has found no free thread in the enclave
#include <sgx_edger8r.h>
#include <sgx_urts.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>

#include "shared_library.h"

namespace {

struct Simulator {
  coffer::host::SharedLibrary library{SIMULATOR, {}};
  COFFER_IMPORT(library, sgx_create_enclave_from_buffer_ex);
  COFFER_IMPORT(library, sgx_destroy_enclave);
  COFFER_IMPORT(library, sgx_ecall);
};

const Simulator& simulator() {
  static const Simulator loaded;
  return loaded;
}

std::string control(const char* name) {
  const char* folder = std::getenv("COFFER_TEST_SLEEP");
  return std::string(folder != nullptr ? folder : "/nonexistent") + "/" + name;
}

std::atomic<sgx_enclave_id_t> lost{0};

}  // namespace

#define EXPORTED extern "C" __attribute__((visibility("default")))

EXPORTED sgx_status_t sgx_create_enclave_from_buffer_ex(
    uint8_t* buffer, size_t buffer_size, const int debug, sgx_enclave_id_t* enclave_id,
    sgx_misc_attribute_t* misc_attr, const uint32_t ex_features, const void* ex_features_p[32]) {
  if (access(control("broken").c_str(), F_OK) == 0) {
    return SGX_ERROR_NO_DEVICE;
  }
  return simulator().sgx_create_enclave_from_buffer_ex(buffer, buffer_size, debug, enclave_id,
                                                       misc_attr, ex_features, ex_features_p);
}

EXPORTED sgx_status_t sgx_destroy_enclave(const sgx_enclave_id_t enclave_id) {
  return simulator().sgx_destroy_enclave(enclave_id);
}

EXPORTED sgx_status_t sgx_ecall(const sgx_enclave_id_t eid, const int index,
                                const void* ocall_table, void* ms) {
  if (lost == eid) {
    return SGX_ERROR_ENCLAVE_LOST;
  }
  const sgx_status_t status = simulator().sgx_ecall(eid, index, ocall_table, ms);
  if (status == SGX_ERROR_OUT_OF_TCS) {
    std::ofstream{control("full")};
  }
  if (unlink(control("sleep").c_str()) == 0) {
    lost = eid;
  }
  return lost == eid ? SGX_ERROR_ENCLAVE_LOST : status;
}
