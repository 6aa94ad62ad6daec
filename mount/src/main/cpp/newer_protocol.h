// Whether a file opened past the page cache can still be mapped. Linux 6.6 and later allow it to a
// server that asks.
#pragma once

#include <fuse_lowlevel.h>

namespace coffer::fuse::direct_mmap {

// After mounting, and before the first request.
void prepare(fuse_session* session);

// From the init handler, with the bytes of its request.
void ask(fuse_conn_info* connection, const void* init_request);

bool granted();

}  // namespace coffer::fuse::direct_mmap
