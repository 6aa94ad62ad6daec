#include "blocks.h"

namespace coffer {
namespace {

constexpr size_t kBlockSize = COFFER_BLOCK_SIZE;
constexpr size_t kOverhead = COFFER_BLOCK_OVERHEAD;
static_assert(kOverhead == kNonceSize + kTagSize);

bool is_file_kind(uint8_t kind) { return kind >= COFFER_KIND_FILE && kind <= COFFER_KIND_JOURNAL; }

Key file_key(const Keyring& keyring, const Header& header) {
  View rest = header;
  const uint8_t kind = header[kPreambleSize - 1];
  require(same(rest.take(kPreambleSize), preamble(kind)) && is_file_kind(kind), COFFER_DAMAGED);
  return platform::hkdf_sha256(keyring.content_key(rest.take<kEpochSize>()), {},
                               join({text("coffer/1 file key"), header}));
}

RecentCiphers::Cipher cipher_for(const Session& session, const Header& header) {
  RecentCiphers::Cipher cipher = session.ciphers.take(header);
  if (cipher == nullptr) {
    cipher = std::make_unique<platform::Gcm>(file_key(session.keyring, header));
  }
  return cipher;
}

// The number of blocks in a run, once its two sizes are shown to agree.
size_t count_blocks(uint64_t first_block, size_t plain_size, size_t sealed_size) {
  require(plain_size <= COFFER_MAX_RUN_BLOCKS * kBlockSize && sealed_size > plain_size &&
              (sealed_size - plain_size) % kOverhead == 0,
          COFFER_BAD_ARGUMENT);
  const size_t blocks = (sealed_size - plain_size) / kOverhead;
  const size_t whole = plain_size / kBlockSize;
  require(blocks == whole + 1 || (blocks == whole && plain_size % kBlockSize == 0),
          COFFER_BAD_ARGUMENT);
  require(first_block <= UINT64_MAX - blocks, COFFER_BAD_ARGUMENT);
  return blocks;
}

void count_up(Nonce& nonce) {
  for (size_t i = nonce.size(); i-- > 0;) {
    if (++nonce[i] != 0) {
      return;
    }
  }
}

}  // namespace

Header new_header(const Epoch& epoch, uint8_t kind) {
  require(is_file_kind(kind), COFFER_BAD_ARGUMENT);
  Fixed<COFFER_HEADER_SIZE - kPreambleSize - kEpochSize> file_id{};
  platform::random(file_id.data(), file_id.size());
  const Bytes header = join({preamble(kind), epoch, file_id});
  return View(header).take<COFFER_HEADER_SIZE>();
}

void seal_run(const Session& session, const Header& header, uint64_t first_block, View plain,
              uint8_t* sealed, size_t sealed_size) {
  const size_t blocks = count_blocks(first_block, plain.size(), sealed_size);
  RecentCiphers::Cipher gcm = cipher_for(session, header);
  Nonce nonce{};
  platform::random(nonce.data(), nonce.size());
  for (size_t i = 0; i < blocks; ++i) {
    uint8_t* out = sealed + i * (kBlockSize + kOverhead);
    std::copy(nonce.begin(), nonce.end(), out);
    gcm->seal(nonce, big_endian<sizeof first_block>(first_block + i),
              plain.take(std::min(plain.size(), kBlockSize)), out + kNonceSize);
    count_up(nonce);
  }
  session.ciphers.put(header, std::move(gcm));
}

void open_run(const Session& session, const Header& header, uint64_t first_block, View sealed,
              uint8_t* plain, size_t plain_size) {
  const size_t blocks = count_blocks(first_block, plain_size, sealed.size());
  RecentCiphers::Cipher gcm = cipher_for(session, header);
  try {
    for (size_t i = 0; i < blocks; ++i) {
      View block = sealed.take(std::min(sealed.size(), kBlockSize + kOverhead));
      const Nonce nonce = block.take<kNonceSize>();
      require(gcm->open(nonce, big_endian<sizeof first_block>(first_block + i), block,
                        plain + i * kBlockSize),
              COFFER_DAMAGED);
    }
  } catch (const Failure&) {
    platform::wipe(plain, plain_size);
    throw;
  }
  session.ciphers.put(header, std::move(gcm));
}

}  // namespace coffer
