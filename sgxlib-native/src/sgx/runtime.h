// One signed enclave under the SDK's untrusted runtime, for hardware or for its simulator.
#pragma once

#include <sgx_edger8r.h>
#include <sgx_urts.h>

#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "shared_library.h"

namespace coffer::host {

class SgxRuntime {
 public:
  // Reads the enclave, which `start` then loads. Both throw a Problem.
  SgxRuntime(const SharedLibrary& library, const std::string& enclave_file, bool simulated);
  SgxRuntime(const SgxRuntime&) = delete;
  SgxRuntime& operator=(const SgxRuntime&) = delete;
  ~SgxRuntime() { stop(); }

  // Replaces the enclave with a new one. No call may be in progress.
  void start();

  // What the generated proxies take in place of an enclave's id.
  sgx_enclave_id_t handle() { return reinterpret_cast<sgx_enclave_id_t>(this); }

  // Makes one ECALL, once the enclave has a thread free for it.
  sgx_status_t enter(int index, const void* ocalls, void* arguments);

 private:
  void stop();

  SharedLibrary library_;
  COFFER_IMPORT(library_, sgx_create_enclave_from_buffer_ex);
  COFFER_IMPORT(library_, sgx_destroy_enclave);
  COFFER_IMPORT(library_, sgx_ecall);
  std::vector<uint8_t> image_;  // kept, since an upgrade may replace the file before a restart
  bool simulated_;
  sgx_enclave_id_t id_ = 0;  // zero while there is no enclave

  std::mutex mutex_;  // only for waiting on left_
  std::condition_variable left_;
};

}  // namespace coffer::host
