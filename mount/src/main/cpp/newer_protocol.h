// What the kernel offers and an older libfuse does not pass on.
#pragma once

#include <fuse_lowlevel.h>

#include "worker.h"

namespace coffer::fuse::newer_protocol {

// After mounting, and before the first request.
void prepare(fuse_session* session);

// From the init handler, with the bytes of its request. It asks that a file opened past the page
// cache can be mapped, and that we clear set-id bits: if the kernel does, it asks for an extended
// attribute before every write.
void ask(fuse_conn_info* connection, const void* init_request);

// Linux 6.6 and later.
bool maps_uncached_files();

// Before libfuse decodes a request. Returns its flags, and turns O_TMPFILE's into a create.
jlong inspect(void* request);

}  // namespace coffer::fuse::newer_protocol
