#include "runtime.h"

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iterator>

namespace coffer::host {
namespace {

constexpr int kNotDebug = 0;

// The simulator swaps the thread pointer during a call, which no handler of the JVM's survives.
class SignalsBlocked {
 public:
  explicit SignalsBlocked(bool needed) : needed_(needed) {
    if (needed_) {
      sigset_t asynchronous;
      sigfillset(&asynchronous);
      for (const int fault : kFaults) {
        sigdelset(&asynchronous, fault);
      }
      pthread_sigmask(SIG_BLOCK, &asynchronous, &before_);
    }
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() {
    if (needed_) {
      pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }
  }

  static constexpr std::array<int, 5> kFaults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};

 private:
  bool needed_;
  sigset_t before_{};
};

// Loading a simulated enclave replaces the fault handlers, which the JVM uses in normal running.
class FaultHandlersKept {
 public:
  explicit FaultHandlersKept(bool needed) : needed_(needed) {
    sigaltstack(nullptr, &stack_);
    for (size_t i = 0; i < handlers_.size(); ++i) {
      sigaction(SignalsBlocked::kFaults[i], nullptr, &handlers_[i]);
    }
  }
  FaultHandlersKept(const FaultHandlersKept&) = delete;
  FaultHandlersKept& operator=(const FaultHandlersKept&) = delete;
  ~FaultHandlersKept() {
    if (needed_) {
      for (size_t i = 0; i < handlers_.size(); ++i) {
        sigaction(SignalsBlocked::kFaults[i], &handlers_[i], nullptr);
      }
      sigaltstack(&stack_, nullptr);
    }
  }

 private:
  bool needed_;
  stack_t stack_{};
  std::array<struct sigaction, SignalsBlocked::kFaults.size()> handlers_{};
};

Problem cannot_load(sgx_status_t status) {
  const bool full = status == SGX_ERROR_OUT_OF_EPC || status == SGX_ERROR_OUT_OF_MEMORY;
  return {Problem::kUnusable, say("sgx.notLoaded", in_hex(status)),
          full ? say("advice.sgxMemory") : say("advice.sgxOn")};
}

}  // namespace

SgxRuntime::SgxRuntime(const SharedLibrary& library, const std::string& enclave_file,
                       bool simulated)
    : library_(library), simulated_(simulated) {
  std::ifstream file(enclave_file, std::ios::binary);
  image_.assign(std::istreambuf_iterator<char>(file), {});
  if (image_.empty()) {
    throw Problem{Problem::kUnusable, say("sgx.unreadable", enclave_file)};
  }
}

void SgxRuntime::start() {
  stop();
  std::vector<uint8_t> image = image_;  // The loader patches its buffer.
  const SignalsBlocked blocked(simulated_);
  const FaultHandlersKept kept(simulated_);
  sgx_enclave_id_t id = 0;
  const sgx_status_t status = sgx_create_enclave_from_buffer_ex(
      image.data(), image.size(), kNotDebug, &id, nullptr, 0, nullptr);
  if (status != SGX_SUCCESS) {
    throw cannot_load(status);
  }
  id_ = id;
}

void SgxRuntime::stop() {
  if (id_ != 0) {
    const SignalsBlocked blocked(simulated_);
    sgx_destroy_enclave(id_);
    id_ = 0;
  }
}

sgx_status_t SgxRuntime::enter(int index, const void* ocalls, void* arguments) {
  const SignalsBlocked blocked(simulated_);
  while (id_ != 0) {
    const sgx_status_t status = sgx_ecall(id_, index, ocalls, arguments);
    if (status != SGX_ERROR_OUT_OF_TCS) {
      left_.notify_one();
      return status;
    }
    // The limit covers a thread that left just before this one began to wait.
    std::unique_lock<std::mutex> lock(mutex_);
    left_.wait_for(lock, std::chrono::milliseconds(1));  // NOLINT(*-spuriously-wake-up-*,cert-con*)
  }
  return SGX_ERROR_ENCLAVE_LOST;
}

}  // namespace coffer::host

// The generated proxies call this. Defining it here lets one library serve both runtimes, and
// load on a computer that has neither.
sgx_status_t sgx_ecall(const sgx_enclave_id_t eid, const int index, const void* ocall_table,
                       void* ms) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<coffer::host::SgxRuntime*>(eid)->enter(index, ocall_table, ms);
}
