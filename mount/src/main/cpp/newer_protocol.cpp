#include "newer_protocol.h"

#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstring>

namespace coffer::fuse::newer_protocol {
namespace {
std::atomic<bool> is_granted{false};

// Older headers lack these.
constexpr uint32_t kTmpfile = 51;
constexpr uint32_t kWriteDropsSetId = 1U << 2U;
constexpr uint32_t kSetattrDropsSetId = 1U << 11U;
constexpr uint32_t kOpenDropsSetId = 1U;

uint32_t word_at(const void* request, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, static_cast<const char*>(request) + sizeof(fuse_in_header) + offset,
              sizeof word);
  return word;
}

}  // namespace

bool maps_uncached_files() { return is_granted; }

jlong inspect(void* request) {
  auto& header = *static_cast<fuse_in_header*>(request);
  const auto drops_if = [&](size_t offset, uint32_t bit) {
    return (word_at(request, offset) & bit) != 0 ? kDropsSetId : 0;
  };
  switch (header.opcode) {
    case FUSE_WRITE:
      return drops_if(offsetof(fuse_write_in, write_flags), kWriteDropsSetId);
    case FUSE_SETATTR:
      return drops_if(offsetof(fuse_setattr_in, valid), kSetattrDropsSetId);
    case FUSE_OPEN:
      return drops_if(sizeof(uint32_t), kOpenDropsSetId);
    case FUSE_FALLOCATE:
    case FUSE_COPY_FILE_RANGE:
      return header.uid != 0 ? kDropsSetId : 0;
    case kTmpfile:
      header.opcode = FUSE_CREATE;  // Its arguments and its reply are the same.
      return kNameless;
    default:
      return 0;
  }
}

#if defined(FUSE_CAP_DIRECT_IO_ALLOW_MMAP)

void prepare(fuse_session* /*session*/) {}

void ask(fuse_conn_info* connection, const void* /*init_request*/) {
  connection->want |= connection->capable & FUSE_CAP_DIRECT_IO_ALLOW_MMAP;
  is_granted = (connection->want & FUSE_CAP_DIRECT_IO_ALLOW_MMAP) != 0;
#if defined(FUSE_CAP_HANDLE_KILLPRIV_V2)
  connection->want |= connection->capable & FUSE_CAP_HANDLE_KILLPRIV_V2;
#endif
}

#elif FUSE_VERSION >= FUSE_MAKE_VERSION(3, 14) && defined(FUSE_INIT_EXT)

// This libfuse does not know the flags, so we add them to the reply that it sends to the kernel.
namespace {

constexpr uint32_t kAllowMmap = 1U << 4U;          // FUSE_DIRECT_IO_ALLOW_MMAP, in flags2
thread_local const fuse_init_in* offer = nullptr;  // While it is being answered.

ssize_t send(int fd, iovec* parts, int count, void* /*context*/) {
  if (offer != nullptr && count == 2 && parts[1].iov_len >= sizeof(fuse_init_out)) {
    auto* reply = static_cast<fuse_init_out*>(parts[1].iov_base);
    reply->flags |= offer->flags & FUSE_HANDLE_KILLPRIV_V2;
    if ((offer->flags & FUSE_INIT_EXT) != 0 && (offer->flags2 & kAllowMmap) != 0) {
      reply->flags |= FUSE_INIT_EXT;
      reply->flags2 |= kAllowMmap;
      is_granted = true;
    }
  }
  offer = nullptr;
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
  offer =
      reinterpret_cast<const fuse_init_in*>(static_cast<const fuse_in_header*>(init_request) + 1);
}

#else

void prepare(fuse_session* /*session*/) {}
void ask(fuse_conn_info* /*connection*/, const void* /*init_request*/) {}

#endif

}  // namespace coffer::fuse::newer_protocol
