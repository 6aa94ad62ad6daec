#include "problem.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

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

Problem build_lacks_sgx(const std::string& message) {
  return access(kSgxDevice, F_OK) == 0 ? Problem{Problem::kUnusable, message}
                                       : Problem{Problem::kAbsent, kNoSgx};
}

void check_device(const std::string& path, const std::string& what, const std::string& if_absent) {
  struct stat device {};
  if (stat(path.c_str(), &device) != 0) {
    throw Problem{Problem::kAbsent, if_absent};
  }
  if (access(path.c_str(), R_OK | W_OK) == 0) {
    return;
  }
  const std::string denied = what + " is there, but you may not use " + path + ". ";
  if (device.st_gid == 0 || (device.st_mode & S_IWGRP) == 0) {
    throw Problem{Problem::kUnusable,
                  denied +
                      "No group has access to it: install the udev rules that come with its "
                      "libraries, restart, and run `coffer doctor`."};
  }
  const std::string group = group_name(device.st_gid);
  throw Problem{Problem::kUnusable, denied + "Join the group " + group +
                                        " with `sudo usermod -aG " + group +
                                        " $USER`, then log out and in again."};
}

}  // namespace coffer::host
