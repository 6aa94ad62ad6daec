#include "problem.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace coffer::host {
namespace {

std::string group_name(gid_t id) {
  std::array<char, 16384> room{};
  group entry{};
  group* found = nullptr;
  getgrgid_r(id, &entry, room.data(), room.size(), &found);
  return found != nullptr ? found->gr_name : std::to_string(id);
}

}  // namespace

Problem build_lacks_sgx(const Words& cause) {
  return access(kSgxDevice, F_OK) == 0 ? Problem{Problem::kUnusable, cause}
                                       : Problem{Problem::kAbsent, say("sgx.absent")};
}

std::string in_hex(unsigned status) {
  std::array<char, 16> code{};
  static_cast<void>(std::snprintf(code.data(), code.size(), "0x%04x", status));
  return code.data();
}

void check_device(const std::string& path, const Words& if_absent, const Words& if_denied) {
  struct stat device {};
  if (stat(path.c_str(), &device) != 0) {
    throw Problem{Problem::kAbsent, if_absent};
  }
  if (access(path.c_str(), R_OK | W_OK) == 0) {
    return;
  }
  const bool has_group = device.st_gid != 0 && (device.st_mode & S_IWGRP) != 0;
  throw Problem{
      Problem::kUnusable, if_denied,
      has_group ? say("advice.joinGroup", group_name(device.st_gid)) : say("advice.udev")};
}

}  // namespace coffer::host
