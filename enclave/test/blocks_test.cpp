#include <numeric>
#include <set>
#include <thread>

#include "fixture.h"

namespace coffer::test {
namespace {

constexpr size_t kBlock = COFFER_BLOCK_SIZE;
constexpr size_t kOverhead = COFFER_BLOCK_OVERHEAD;

Bytes pattern(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), uint8_t{1});
  return bytes;
}

class Blocks : public Unlocked {
 protected:
  coffer_status seal(const Bytes& plain, Bytes& sealed, uint64_t first = 0) {
    return ecall_seal(device.session, header.data(), first, plain.data(), plain.size(),
                      sealed.data(), sealed.size());
  }

  Bytes sealed(const Bytes& plain) {
    Bytes bytes(plain.size() + (plain.size() / kBlock + 1) * kOverhead);
    EXPECT_EQ(seal(plain, bytes), COFFER_OK);
    return bytes;
  }

  coffer_status open(const Bytes& bytes, Bytes& plain, uint64_t first = 0) {
    return ecall_open(device.session, header.data(), first, bytes.data(), bytes.size(),
                      plain.data(), plain.size());
  }
};

TEST_F(Blocks, ComeBackAtEverySizeAroundAnEdge) {
  for (const size_t size : {size_t{0}, size_t{1}, kBlock - 1, kBlock, kBlock + 1, 2 * kBlock,
                            COFFER_MAX_RUN_BLOCKS * kBlock}) {
    Bytes plain(size);
    ASSERT_EQ(open(sealed(pattern(size)), plain), COFFER_OK) << size;
    EXPECT_EQ(plain, pattern(size)) << size;
  }
}

TEST_F(Blocks, FailOnAnyChangedByte) {
  const Bytes good = sealed(pattern(20));
  for (size_t i = 0; i < good.size(); ++i) {
    Bytes bad = good;
    bad[i] ^= 1U;
    Bytes plain(20);
    EXPECT_EQ(open(bad, plain), COFFER_DAMAGED) << i;
  }
}

TEST_F(Blocks, FailOnAnyChangedByteOfTheHeader) {
  const Bytes good = sealed(pattern(20));
  for (size_t i = 0; i < header.size(); ++i) {
    header[i] ^= 2U;
    Bytes plain(20);
    EXPECT_EQ(open(good, plain), i >= 8 && i < 24 ? COFFER_UNKNOWN_EPOCH : COFFER_DAMAGED) << i;
    header[i] ^= 2U;
  }
}

TEST_F(Blocks, OpenOnlyInTheirOwnFileAmongMoreThanAreKeptReady) {
  constexpr uint8_t kFiles = 7;
  std::vector<Bytes> files;
  for (uint8_t file = 0; file < kFiles; ++file) {
    header.back() = file;
    files.push_back(sealed(pattern(20)));
  }
  for (uint8_t file = 0; file < kFiles; ++file) {
    for (uint8_t under = 0; under < kFiles; ++under) {
      header.back() = under;
      Bytes plain(20);
      EXPECT_EQ(open(files[file], plain), under == file ? COFFER_OK : COFFER_DAMAGED);
    }
  }
}

TEST_F(Blocks, FailAtAnotherIndex) {
  Bytes plain(20);
  EXPECT_EQ(open(sealed(pattern(20)), plain, 1), COFFER_DAMAGED);
}

TEST_F(Blocks, LeaveNoPlaintextWhenALaterOneFails) {
  Bytes bad = sealed(pattern(2 * kBlock + 5));
  bad.back() ^= 1U;
  Bytes plain(2 * kBlock + 5, 0xAA);
  EXPECT_EQ(open(bad, plain), COFFER_DAMAGED);
  EXPECT_EQ(plain, Bytes(plain.size()));
}

TEST_F(Blocks, NeverShareANonce) {
  std::set<Fixed<12>> nonces;
  for (int call = 0; call < 20; ++call) {
    const Bytes run = sealed(Bytes(9 * kBlock));
    for (size_t at = 0; at < run.size(); at += kBlock + kOverhead) {
      nonces.insert(View(&run[at], 12).take<12>());
    }
  }
  EXPECT_EQ(nonces.size(), 200U);
}

TEST_F(Blocks, AreRefusedUnlessBothSizesAgree) {
  const std::pair<size_t, size_t> wrong[] = {
      {0, 1},
      {10, 10},
      {10, 37},
      {10, 39},
      {10, 10 + 2 * kOverhead},
      {kBlock + 1, kBlock + 1 + kOverhead},
      {(COFFER_MAX_RUN_BLOCKS + 1) * kBlock, (COFFER_MAX_RUN_BLOCKS + 1) * (kBlock + kOverhead)}};
  for (const auto& [plain_size, sealed_size] : wrong) {
    Bytes plain(plain_size);
    Bytes bytes(sealed_size);
    EXPECT_EQ(seal(plain, bytes), COFFER_BAD_ARGUMENT) << plain_size << " " << sealed_size;
    EXPECT_EQ(open(bytes, plain), COFFER_BAD_ARGUMENT) << plain_size << " " << sealed_size;
  }
}

TEST_F(Blocks, AreRefusedWithBadPointersKindsAndIndexes) {
  Bytes bytes(1 + kOverhead);
  EXPECT_EQ(seal(Bytes(1), bytes, UINT64_MAX), COFFER_BAD_ARGUMENT);
  EXPECT_EQ(ecall_seal(device.session, header.data(), 0, nullptr, 1, bytes.data(), bytes.size()),
            COFFER_BAD_ARGUMENT);
  EXPECT_EQ(ecall_open(device.session, nullptr, 0, bytes.data(), bytes.size(), bytes.data(), 1),
            COFFER_BAD_ARGUMENT);
  EXPECT_EQ(ecall_new_header(device.session, 16, header.data()), COFFER_BAD_ARGUMENT);
}

TEST_F(Blocks, NeedALiveSession) {
  const Bytes good = sealed(pattern(20));
  Bytes plain(20);
  ++device.session;
  EXPECT_EQ(open(good, plain), COFFER_LOCKED);
  ASSERT_EQ(ecall_lock(--device.session), COFFER_OK);
  EXPECT_EQ(open(good, plain), COFFER_LOCKED);
  EXPECT_EQ(ecall_new_header(device.session, COFFER_KIND_FILE, header.data()), COFFER_LOCKED);
}

TEST_F(Blocks, AreWholeOrLockedWhileAnotherThreadLocks) {
  const Bytes good = sealed(pattern(3 * kBlock));
  const auto read_until_locked = [&] {
    Bytes plain(3 * kBlock);
    coffer_status status = open(good, plain);
    for (; status == COFFER_OK; status = open(good, plain)) {
      ASSERT_EQ(plain, pattern(plain.size()));
    }
    EXPECT_EQ(status, COFFER_LOCKED);
  };
  std::thread first(read_until_locked);
  std::thread second(read_until_locked);
  for (int i = 0; i < 50; ++i) {
    sealed(pattern(kBlock));
  }
  EXPECT_EQ(ecall_lock(device.session), COFFER_OK);
  first.join();
  second.join();
}

}  // namespace
}  // namespace coffer::test
