// Finds the enclaves that were installed in sgx/ beside this library.
#include <unistd.h>

#include "sgx_enclave.h"

namespace coffer::host {
namespace {

std::string installed(const std::string& name, const Problem& if_missing) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&installed), &self);
  const std::string library = self.dli_fname;
  std::string path = library.substr(0, library.rfind('/')) + "/sgx/" + name;
  if (access(path.c_str(), F_OK) != 0) {
    throw Problem(if_missing);
  }
  return path;
}

}  // namespace

// Neither is ever destroyed: other threads outlive the process's exit.
const Ecalls& hardware_enclave() {
  static const SgxEnclave* const enclave = [] {
    const std::string file = installed("enclave.so", build_lacks_sgx(say("sgx.unsigned")));
    check_device(kSgxDevice, say("sgx.absent"), say("sgx.denied", kSgxDevice));
    return new SgxEnclave({"libsgx_urts.so.2", say("advice.installIntel", "libsgx-urts")}, file,
                          false);
  }();
  return enclave->calls();
}

const Ecalls& simulated_enclave() {
  static const SgxEnclave* const enclave = [] {
    const auto file = [](const char* name) {
      return installed(std::string("simulation/") + name,
                       {Problem::kAbsent, say("sgx.noSimulator")});
    };
    return new SgxEnclave({file("runtime.so"), say("advice.rebuild")}, file("enclave.so"), true);
  }();
  return enclave->calls();
}

}  // namespace coffer::host
