#include "coffer/key_memory.h"

#include <gtest/gtest.h>
#include <openssl/crypto.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

#include "failing_calls.h"
#include "keys.h"
#include "openssl_memory.h"

namespace coffer::key_memory {
namespace {

// What /proc/self/smaps says of the mapping around `address`, or nothing if there is none.
std::string mapping_of(const void* address) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  std::ifstream maps("/proc/self/smaps");
  std::string found;
  for (std::string line; std::getline(maps, line);) {
    std::istringstream words(line);
    uintptr_t start = 0;
    uintptr_t end = 0;
    char dash = 0;
    if (words >> std::hex >> start >> dash >> end && dash == '-' && start <= at && at < end) {
      found = line;
    } else if (!found.empty() && line.rfind("VmFlags:", 0) == 0) {
      return found.append(line);
    }
  }
  return "";
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

// Whether the heap and a stack both lie in mappings with each of `parts`.
bool all_have(std::initializer_list<const char*> parts) {
  const Key key;
  std::string stack;
  run([&] { stack = mapping_of(__builtin_frame_address(0)); });
  return std::all_of(parts.begin(), parts.end(), [&](const char* part) {
    return has(stack, part) && has(mapping_of(key.data()), part);
  });
}

void become_user_with_limit(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || (geteuid() == 0 && setuid(65534) != 0)) {
    _exit(2);
  }
  prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);  // Or /proc/self is no longer ours to read.
}

class KeyMemory : public testing::Test {
  // A forked child would have the pool's addresses and none of its pages.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(KeyMemory, IsSecretWithinAnOrdinaryUsersLimit) {
  const auto probe = static_cast<int>(syscall(SYS_memfd_secret, 0));
  rlimit limit{};
  if (probe < 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_max < 8U << 20U) {
    GTEST_SKIP() << "needs memfd_secret, and leave to lock 8 MiB";
  }
  close(probe);
  const auto check = [] {
    become_user_with_limit(8U << 20U);
    _exit(all_have({"secretmem", " dd", " dc"}) && kind() == Kind::kSecret ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

#ifndef __SANITIZE_ADDRESS__  // It turns mlock into nothing.
TEST_F(KeyMemory, IsLockedOnAKernelWithoutSecretPages) {
  const auto check = [] {
    test::fail_system_call(SYS_memfd_secret, ENOSYS);
    _exit(all_have({" lo", " dd", " dc"}) && kind() == Kind::kLocked ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST_F(KeyMemory, IsStillUndumpableWhereTooLittleMayBeLocked) {
  const auto check = [] {
    become_user_with_limit(32U << 10U);
    _exit(all_have({" dd", " dc"}) && kind() == Kind::kUndumpable ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}
#endif

TEST_F(KeyMemory, IsWipedBeforeItIsUsedAgain) {
  const Key keeps_the_heap;
  for (const size_t size : {size_t{1}, size_t{48}, size_t{49}, kMaxSmallSize}) {
    auto* first = static_cast<uint8_t*>(allocate(size));
    std::fill_n(first, size, 0xA5);
    release(first);
    EXPECT_EQ(std::count(first, first + size, 0), size);
    EXPECT_EQ(allocate(size), first);
    release(first);
  }
  const SecretBytes large(kMaxSmallSize + 1);
  EXPECT_TRUE(has(mapping_of(large.data() + kMaxSmallSize), " dd"));
  EXPECT_EQ(allocate(SIZE_MAX), nullptr);
}

TEST_F(KeyMemory, RunsOutWithAnErrorAndRecovers) {
  std::vector<SecretBytes> held;
  const auto fill = [&] {
    while (held.size() < 100) {
      held.emplace_back(kMaxSmallSize);
    }
  };
  EXPECT_THROW(fill(), Failure);
  held.clear();
  EXPECT_NO_THROW(SecretBytes{1000});
}

TEST_F(KeyMemory, TakesWhatOpensslAllocatesAroundAKey) {
  void* before = OPENSSL_malloc(32);
  platform::redirect_openssl(true);
  void* during = OPENSSL_strdup("key");
  platform::redirect_openssl(false);
  during = OPENSSL_realloc(during, 4000);
  EXPECT_FALSE(holds(before));
  EXPECT_TRUE(holds(during));
  EXPECT_STREQ(static_cast<char*>(during), "key");
  OPENSSL_free(before);
  OPENSSL_free(during);
}

// Secret pages keep the computer from hibernating, so the app must not be left with any.
TEST_F(KeyMemory, IsGivenBackAfterEveryKindOfWork) {
  const auto check = [] {
    const void* heap = nullptr;
    const auto work = [&] {
      const KeyPair pair(random_key(), text("test"));
      platform::p256_sign(pair.private_key, text("message"));
      seal_box(platform::p256_agree(pair.private_key, pair.public_key), text("message"));
      heap = pair.private_key.data();
    };
    std::thread([&] { run(work); }).join();
    run(work);
    _exit(heap != nullptr && !holds(heap) ? 0 : 1);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST_F(KeyMemory, NeverLendsABlockTwiceOrLosesOneAmongThreads) {
  const void* heap = Key().data();
  const bool held_before = holds(heap);  // by other tests in this process
  std::vector<std::thread> threads(8);
  for (size_t id = 0; id < threads.size(); ++id) {
    threads[id] = std::thread([id] {
      std::vector<SecretBytes> held;
      for (size_t round = 0; round < 2000; ++round) {
        run([&] { std::fill_n(held.emplace_back(round % 700).data(), round % 700, id + 1); });
        const auto check_and_free = [&] {
          for (const SecretBytes& bytes : held) {
            EXPECT_EQ(std::count(bytes.data(), bytes.data() + bytes.size(), id + 1), bytes.size());
          }
          held.clear();
        };
        if (round % 10 == 9) {
          round % 20 == 9 ? run(check_and_free) : check_and_free();
        }
      }
    });
  }
  {
    const Key key;
    heap = key.data();
    std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
  }
  EXPECT_EQ(holds(heap), held_before);
}

TEST_F(KeyMemory, HasRoomForAsManyThreadsAsAMountAndACheckUseAtOnce) {
  const auto check = [] {
    const Key key;
    std::vector<std::thread> threads(32);
    std::atomic<size_t> inside{0};
    for (std::thread& thread : threads) {
      thread = std::thread([&] {
        run([&] {
          const platform::Gcm cipher(platform::hkdf_sha256(key, {}, key));
          for (++inside; inside < threads.size();) {
            std::this_thread::yield();
          }
        });
      });
    }
    std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
    _exit(0);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST_F(KeyMemory, PassesExceptionsOutOfNestedRuns) {
  EXPECT_THROW(run([] { run([] { throw Failure{COFFER_DAMAGED}; }); }), Failure);
}

}  // namespace
}  // namespace coffer::key_memory
