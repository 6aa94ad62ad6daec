// A thread that makes calls on this process's own mount, for coffer.mount.fuse.Announcer.
#pragma once

#include <sys/types.h>

namespace coffer::fuse::announcer {

// For each request. No call that changes anything is made until this has recognized one.
bool is_calling(pid_t thread);

}  // namespace coffer::fuse::announcer
