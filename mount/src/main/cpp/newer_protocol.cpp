#include "direct_mmap.h"

#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>

namespace coffer::fuse::direct_mmap {
namespace {
std::atomic<bool> is_granted{false};
}  // namespace

bool granted() { return is_granted; }

#if defined(FUSE_CAP_DIRECT_IO_ALLOW_MMAP)

void prepare(fuse_session* /*session*/) {}

void ask(fuse_conn_info* connection, const void* /*init_request*/) {
  connection->want |= connection->capable & FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
  is_granted = (connection->want & FUSE_CAP_DIRECT_IO_ALLOW_MMAP) != 0;
}

#elif FUSE_VERSION >= FUSE_MAKE_VERSION(3, 14) && defined(FUSE_INIT_EXT)

// This libfuse does not know the flag, so we add it to the reply that it sends to the kernel.
namespace {

constexpr uint32_t kFlag = 1U << 4U;  // FUSE_DIRECT_IO_ALLOW_MMAP, in flags2
thread_local bool answering_init = false;

ssize_t send(int fd, iovec* parts, int count, void* /*context*/) {
  if (answering_init && count == 2 && parts[1].iov_len >= sizeof(fuse_init_out)) {
    auto* reply = static_cast<fuse_init_out*>(parts[1].iov_base);
    reply->flags |= FUSE_INIT_EXT;
    reply->flags2 |= kFlag;
    is_granted = true;
  }
  answering_init = false;
  return writev(fd, parts, count);
}

}  // namespace

void prepare(fuse_session* session) {
  fuse_custom_io io{};
  io.writev = send;
  io.read = [](int fd, void* buffer, size_t size, void*) { return read(fd, buffer, size); };
  fuse_session_custom_io(session, &io, fuse_session_fd(session));
}

void ask(fuse_conn_info* /*connection*/, const void* init_request) {
  const auto* offer =
      reinterpret_cast<const fuse_init_in*>(static_cast<const fuse_in_header*>(init_request) + 1);
  answering_init = (offer->flags & FUSE_INIT_EXT) != 0 && (offer->flags2 & kFlag) != 0;
}

#else

void prepare(fuse_session* /*session*/) {}
void ask(fuse_conn_info* /*connection*/, const void* /*init_request*/) {}

#endif

}  // namespace coffer::fuse::direct_mmap
