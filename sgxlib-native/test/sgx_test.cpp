// The enclave in the SDK's simulator. Without an SDK, CMake reports each test here as skipped.
#include <sgx_tseal.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <memory>
#include <thread>

#include "bytes.h"
#include "coffer_u.h"
#include "record.h"
#include "scratch.h"
#include "sgx/sgx_enclave.h"

namespace coffer::host {
namespace {

using Header = Fixed<COFFER_HEADER_SIZE>;

constexpr const char* kSimulated = BUILD "/enclave/sgx/simulation.so";
constexpr const char* kHardware = BUILD "/enclave/sgx/hardware.so";
constexpr const char* kKey = BUILD "/enclave/sgx/simulation.pem";
constexpr size_t kRun = 8 * size_t{COFFER_BLOCK_SIZE} + 5;
constexpr size_t kSealedRun = kRun + 9 * size_t{COFFER_BLOCK_OVERHEAD};

// One device of a vault, in one enclave.
struct Device {
  explicit Device(const Ecalls& enclave) : calls(enclave) {
    EXPECT_EQ(calls.new_device(&factors.device), COFFER_OK);
  }

  ~Device() { calls.lock(session); }

  void add_record(const coffer_record& record) {
    roster = join({roster, big_endian<4>(record.size), View(record.bytes, record.size)});
  }

  void create() {
    ASSERT_EQ(calls.create(&factors, &note, made.get(), recovery_key.data()), COFFER_OK);
    add_record(made->record);
    ASSERT_EQ(unlock_in(calls), COFFER_OK);
  }

  void recover(const Device& other) {
    roster = other.roster;
    ASSERT_EQ(calls.recover(&factors, &note, other.recovery_key.data(), roster.data(),
                            roster.size(), made.get()),
              COFFER_OK);
    add_record(made->record);
    ASSERT_EQ(unlock_in(calls), COFFER_OK);
  }

  coffer_status unlock_in(const Ecalls& enclave) {
    return enclave.unlock(&factors, made->slot_keys, roster.data(), roster.size(), &session,
                          name_key.data());
  }

  // A header, then a run of blocks of one byte.
  Bytes write(uint8_t byte) const {
    Bytes file(COFFER_HEADER_SIZE + kSealedRun);
    EXPECT_EQ(calls.new_header(session, COFFER_KIND_FILE, file.data()), COFFER_OK);
    EXPECT_EQ(calls.seal(session, file.data(), 0, Bytes(kRun, byte).data(), kRun,
                         &file[COFFER_HEADER_SIZE], kSealedRun),
              COFFER_OK);
    return file;
  }

  // Reads to an odd address, which the host has to handle.
  coffer_status read(const Bytes& file, uint8_t byte) const {
    Bytes plain(1 + kRun);
    const coffer_status status =
        calls.open(session, file.data(), 0, &file[COFFER_HEADER_SIZE], kSealedRun, &plain[1], kRun);
    EXPECT_EQ(std::count(plain.begin() + 1, plain.end(), status == COFFER_OK ? byte : 0), kRun);
    return status;
  }

  const Ecalls& calls;
  coffer_factors factors{};
  coffer_note note{};
  std::unique_ptr<coffer_enrolment> made = std::make_unique<coffer_enrolment>();
  Fixed<COFFER_KEY_SIZE> recovery_key{};
  Fixed<COFFER_NAME_KEY_SIZE> name_key{};
  Bytes roster;
  uint64_t session = 0;
};

class Sgx : public testing::Test {
 protected:
  void SetUp() override {
    setenv("COFFER_TEST_SLEEP", scratch.path("").c_str(), 1);
    setenv("COFFER_SGX_RESUME", "1", 1);
    device.create();
  }

  static std::unique_ptr<SgxEnclave> load(const std::string& file) {
    return std::make_unique<SgxEnclave>(SharedLibrary(BUILD "/libsleepy_runtime.so", {}), file,
                                        true);
  }

  // Runs a script in which `sign` is the project's, under a configuration that sed has edited.
  void signing(const std::string& script, const std::string& edit = "") const {
    scratch.sh("export SGX_SDK=" SGX_SDK " COFFER_SGX_CONFIG=config PATH=" SOURCES
               "/enclave/sgx:$PATH; sed '" +
               edit + "' " SOURCES "/enclave/sgx/config.xml >config; " + script);
  }

  std::unique_ptr<SgxEnclave> variant(const std::string& edit, const std::string& key = kKey) {
    signing(std::string("sign with-key ") + kSimulated + " " + key + " variant.so", edit);
    return load(scratch.path("variant.so"));
  }

  void sleep() const { std::ofstream{scratch.path("sleep")}; }
  bool slept() const { return !std::filesystem::exists(scratch.path("sleep")); }

  // Four times as many threads as the enclave has room for, each checking all that it writes.
  void work(const std::function<void()>& meanwhile) const {
    std::atomic<bool> done{false};
    std::vector<std::thread> threads;
    for (uint8_t byte = 1; byte <= 16; ++byte) {
      threads.emplace_back([&, byte] {
        for (int round = 0; round < 20 || !done; ++round) {
          ASSERT_EQ(device.read(device.write(byte), byte), COFFER_OK);
        }
      });
    }
    meanwhile();
    done = true;
    for (std::thread& thread : threads) {
      thread.join();
    }
  }

  Scratch scratch;
  std::unique_ptr<SgxEnclave> enclave = load(BUILD "/lib/sgx/simulation/enclave.so");
  Device device{enclave->calls()};
};

TEST_F(Sgx, HasRoomForTheLargestStatementAndSignsAfterSleep) {
  const Bytes statement(COFFER_MAX_STATEMENT_SIZE, 'x');
  Fixed<COFFER_SIGNATURE_SIZE> signature{};
  sleep();
  EXPECT_EQ(device.calls.sign_statement(device.session, statement.data(), statement.size(),
                                        signature.data()),
            COFFER_OK);
  EXPECT_TRUE(slept());
  EXPECT_NE(signature, Fixed<COFFER_SIGNATURE_SIZE>{});
}

TEST_F(Sgx, WritesWhatTheLibraryReadsAndTheReverse) {
  Device library(library_enclave());
  library.recover(device);
  EXPECT_EQ(library.name_key, device.name_key);
  EXPECT_EQ(library.read(device.write(1), 1), COFFER_OK);
  EXPECT_EQ(device.read(library.write(2), 2), COFFER_OK);

  Device founder(library_enclave());
  founder.create();
  Device joined(enclave->calls());
  joined.recover(founder);
  Bytes file = founder.write(3);
  EXPECT_EQ(joined.read(file, 3), COFFER_OK);
  file.back() ^= 1U;
  EXPECT_EQ(joined.read(file, 3), COFFER_DAMAGED);
}

TEST_F(Sgx, AgreesWithTheLibraryOnEveryShortLengthAndManyKeys) {
  for (size_t size = 0; size < 1200; size += 20) {
    Device library(library_enclave());
    library.create();
    Device sgx(enclave->calls());
    sgx.recover(library);
    library.roster = sgx.roster;
    ASSERT_EQ(library.calls.lock(library.session), COFFER_OK);
    ASSERT_EQ(library.unlock_in(library.calls), COFFER_OK);
    const Bytes header = library.write(0);
    for (Bytes plain(size, 5); plain.size() < size + 20; plain.push_back(6)) {
      for (const auto& [from, to] : {std::pair{&sgx, &library}, {&library, &sgx}}) {
        Bytes sealed(plain.size() + COFFER_BLOCK_OVERHEAD);
        Bytes opened(plain.size());
        from->calls.seal(from->session, header.data(), 1, plain.data(), plain.size(), sealed.data(),
                         sealed.size());
        ASSERT_EQ(to->calls.open(to->session, header.data(), 1, sealed.data(), sealed.size(),
                                 opened.data(), opened.size()),
                  COFFER_OK);
        ASSERT_EQ(opened, plain);
      }
    }
  }
}

TEST_F(Sgx, RefusesAnAlteredRecordAsTheLibraryDoes) {
  Device library(library_enclave());
  const auto recover = [&](const Device& on, const Bytes& roster) {
    return on.calls.recover(&on.factors, &on.note, device.recovery_key.data(), roster.data(),
                            roster.size(), library.made.get());
  };
  for (size_t at = 0; at < device.roster.size(); at += 3) {
    Bytes roster = device.roster;
    roster[at] ^= 0x80U;
    EXPECT_NE(recover(device, roster), COFFER_OK) << at;
    EXPECT_EQ(recover(device, roster), recover(library, roster)) << at;
  }
}

TEST_F(Sgx, NeedsThePasswordAndItsOwnSealedSecret) {
  device.factors.stretched_password[0] ^= 1U;
  EXPECT_EQ(device.unlock_in(enclave->calls()), COFFER_WRONG_SECRET);
  device.factors.stretched_password[0] ^= 1U;
  EXPECT_EQ(device.unlock_in(library_enclave()), COFFER_NOT_ENROLLED);
  device.factors.device.bytes[device.factors.device.size - 1] ^= 1U;
  EXPECT_EQ(device.unlock_in(enclave->calls()), COFFER_OTHER_PROCESSOR);
}

TEST_F(Sgx, ReportsOnlyOnKeysThatCanNeverLeaveIt) {
  const Ecalls& calls = enclave->calls();
  Device asking(calls);
  const auto ask = [&] {
    return calls.attested_request(&asking.factors, &asking.note, device.made->vault_id,
                                  asking.made.get());
  };
  EXPECT_THROW(ask(), coffer_status);
  ASSERT_EQ(calls.new_confined_device(&asking.factors.device), COFFER_OK);
  const Bytes bare = ask();
  sgx_report_t report{};
  ASSERT_EQ(bare.size(), sizeof report);
  std::memcpy(&report, bare.data(), sizeof report);
  const coffer_record& request = asking.made->record;
  const Hash id = Record::decode(View(request.bytes, request.size), RecordKind::kRequest).id();
  EXPECT_EQ(Bytes(report.body.report_data.d, report.body.report_data.d + SGX_REPORT_DATA_SIZE),
            join({id, text("coffer/1 attested request"), Fixed<7>{}}));
  EXPECT_EQ(report.body.isv_prod_id, 1);

  const auto move_to = [&](const coffer_factors& factors) {
    return calls.reseal_slot(&asking.factors, asking.made->slot_keys, &factors,
                             Fixed<COFFER_SLOT_KEYS_SIZE>().data());
  };
  coffer_factors next = Device(library_enclave()).factors;
  EXPECT_EQ(move_to(next), COFFER_BAD_ARGUMENT);
  EXPECT_EQ(move_to(device.factors), COFFER_BAD_ARGUMENT);
  next = device.factors;
  next.device.size = asking.factors.device.size;
  EXPECT_EQ(move_to(next), COFFER_NOT_ENROLLED);
  ASSERT_EQ(calls.new_confined_device(&next.device), COFFER_OK);
  EXPECT_EQ(move_to(next), COFFER_OK);

  // Nor does the secret open once its mark is cut off.
  asking.factors.device.size = device.factors.device.size;
  asking.factors.device.bytes[offsetof(sgx_sealed_data_t, aes_data.payload_size)] = COFFER_KEY_SIZE;
  EXPECT_EQ(move_to(device.factors), COFFER_OTHER_PROCESSOR);
}

TEST_F(Sgx, UnsealsOnlyUnderItsSignersKey) {
  device.factors.device.bytes[offsetof(sgx_key_request_t, key_policy)] = 0;
  // Had it tried that key, the answer would be COFFER_OTHER_PROCESSOR.
  EXPECT_EQ(device.unlock_in(enclave->calls()), COFFER_NOT_ENROLLED);
}

TEST_F(Sgx, PutsNoAttestedKeysUnderTheSecretOfAnOlderVersion) {
  const auto upgraded = variant("s/<ISVSVN>/<ISVSVN>1/");
  const Ecalls& calls = upgraded->calls();
  Device asking(calls);
  const auto ask = [&](const Ecalls& in) {
    in.attested_request(&asking.factors, &asking.note, device.made->vault_id, asking.made.get());
  };
  const auto move_to = [&](const coffer_factors& factors) {
    return calls.reseal_slot(&asking.factors, asking.made->slot_keys, &factors,
                             Fixed<COFFER_SLOT_KEYS_SIZE>().data());
  };
  ASSERT_EQ(enclave->calls().new_confined_device(&asking.factors.device), COFFER_OK);
  EXPECT_THROW(ask(calls), coffer_status);

  ask(enclave->calls());
  coffer_factors next = asking.factors;
  next.stretched_password[0] ^= 1U;
  EXPECT_EQ(move_to(next), COFFER_OK);
  ASSERT_EQ(enclave->calls().new_confined_device(&next.device), COFFER_OK);
  EXPECT_EQ(move_to(next), COFFER_BAD_ARGUMENT);
  ASSERT_EQ(calls.new_confined_device(&next.device), COFFER_OK);
  EXPECT_EQ(move_to(next), COFFER_OK);
}

TEST_F(Sgx, TakesTheLargestRunsOnEveryThreadAtOnce) {
  std::vector<std::thread> threads(8);
  const Bytes header = device.write(0);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const Bytes plain(size_t{COFFER_MAX_RUN_BLOCKS} * COFFER_BLOCK_SIZE);
      Bytes sealed(plain.size() + size_t{COFFER_MAX_RUN_BLOCKS} * COFFER_BLOCK_OVERHEAD);
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(device.calls.seal(device.session, header.data(), 0, plain.data(), plain.size(),
                                    sealed.data(), sealed.size()),
                  COFFER_OK);
      }
    });
  }
  std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
}

TEST_F(Sgx, WaitsForAFreeThreadAndSurvivesSignals) {
  const auto narrow = variant("s/<TCSNum>4/<TCSNum>1/");
  Device crowded(narrow->calls());
  crowded.create();
  static thread_local pid_t self = 0;
  static std::atomic<int> confused{0};
  ASSERT_NE(std::signal(SIGUSR1, [](int) { confused += self != 0 && self != gettid() ? 1 : 0; }),
            SIG_ERR);
  std::atomic<int> running{8};
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      self = gettid();
      for (int round = 0; round < 100; ++round) {
        EXPECT_EQ(crowded.read(crowded.write(7), 7), COFFER_OK);
      }
      --running;
    });
  }
  for (size_t i = 0; running > 0; ++i, usleep(200)) {
    pthread_kill(threads[i % threads.size()].native_handle(), SIGUSR1);
  }
  std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
  EXPECT_EQ(confused, 0);
  EXPECT_TRUE(std::filesystem::exists(scratch.path("full"))) << "no call had to wait";
}

TEST_F(Sgx, EndsASessionAtSleepUnlessTicketsAreAskedFor) {
  unsetenv("COFFER_SGX_RESUME");
  const Bytes file = device.write(1);
  ASSERT_EQ(device.unlock_in(device.calls), COFFER_OK);
  sleep();
  EXPECT_EQ(device.calls.new_header(device.session, COFFER_KIND_FILE, Header().data()),
            COFFER_ENCLAVE_LOST);
  ASSERT_EQ(device.unlock_in(device.calls), COFFER_OK);
  EXPECT_EQ(device.read(file, 1), COFFER_OK);
}

TEST_F(Sgx, GivesNoTicketWithoutThePasswordOrForAConfinedSlot) {
  SgxRuntime bare(SharedLibrary(BUILD "/libsleepy_runtime.so", {}),
                  BUILD "/lib/sgx/simulation/enclave.so", true);
  bare.start();
  const auto ticket_for = [&](const Device& whom) {
    coffer_status result = COFFER_PLATFORM_FAILED;
    coffer_ticket ticket{};
    EXPECT_EQ(coffer_ecall_ticket(bare.handle(), &result, &whom.factors, whom.made->slot_keys, 1,
                                  &ticket),
              SGX_SUCCESS);
    return result;
  };
  EXPECT_EQ(ticket_for(device), COFFER_OK);
  device.factors.stretched_password[0] ^= 1U;
  EXPECT_EQ(ticket_for(device), COFFER_WRONG_SECRET);

  Device confined(enclave->calls());
  ASSERT_EQ(confined.calls.new_confined_device(&confined.factors.device), COFFER_OK);
  confined.create();
  EXPECT_EQ(ticket_for(confined), COFFER_BAD_ARGUMENT);
}

TEST_F(Sgx, GoesOnAfterSleepFromATicket) {
  const Bytes before = device.write(9);
  device.factors = {};
  work([&] {
    for (int times = 0; times < 10; ++times) {
      for (sleep(); !slept();) {
        usleep(1000);
      }
    }
  });
  EXPECT_EQ(device.read(before, 9), COFFER_OK);
}

TEST_F(Sgx, WakesWithTheLastRosterAndWithoutLockedSessions) {
  Device other(library_enclave());
  other.recover(device);
  device.roster = other.roster;
  const auto record = std::make_unique<coffer_record>();
  Fixed<COFFER_KEY_SIZE> unused{};
  ASSERT_EQ(device.calls.amend(&device.factors, device.made->slot_keys, device.roster.data(),
                               device.roster.size(), COFFER_REVOKE, other.made->member_id,
                               COFFER_ID_SIZE, 0, record.get(), unused.data()),
            COFFER_OK);
  const uint64_t locked = device.session;
  sleep();
  ASSERT_EQ(device.unlock_in(device.calls), COFFER_OK);
  EXPECT_EQ(device.calls.lock(locked), COFFER_OK);
  device.add_record(*record);
  ASSERT_EQ(device.calls.update(device.session, device.roster.data(), device.roster.size(), 0,
                                std::make_unique<coffer_epochs>().get()),
            COFFER_OK);
  sleep();
  EXPECT_EQ(other.read(device.write(1), 1), COFFER_UNKNOWN_EPOCH);
  EXPECT_TRUE(slept());
  EXPECT_EQ(device.calls.new_header(locked, COFFER_KIND_FILE, Header().data()), COFFER_LOCKED);
}

TEST_F(Sgx, SaysSoWhileNoEnclaveLoads) {
  const Bytes file = device.write(1);
  std::ofstream{scratch.path("broken")};
  sleep();
  EXPECT_EQ(device.calls.new_header(device.session, COFFER_KIND_FILE, Header().data()),
            COFFER_ENCLAVE_LOST);
  std::filesystem::remove(scratch.path("broken"));
  EXPECT_EQ(device.read(file, 1), COFFER_OK);
}

// The one loss that the SDK's simulator itself reports.
TEST_F(Sgx, LoadsAnotherEnclaveAfterAFork) {
  ASSERT_EQ(device.calls.lock(device.session), COFFER_OK);  // A child has no key memory.
  const auto in_child = [&] { _exit(device.unlock_in(device.calls)); };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(COFFER_OK), "");
}

TEST_F(Sgx, OpensOlderSlotsAfterAnUpgradeAndNotTheReverse) {
  const auto upgraded = variant("s/<ISVSVN>/<ISVSVN>1/");
  EXPECT_EQ(device.unlock_in(upgraded->calls()), COFFER_OK);
  Device newer(upgraded->calls());
  newer.create();
  EXPECT_EQ(newer.unlock_in(enclave->calls()), COFFER_TOO_NEW);
}

TEST_F(Sgx, OpensNoSlotOfAnotherSignerOrProduct) {
  signing("sign new-key other.pem; ! sign new-key other.pem");
  EXPECT_EQ(device.unlock_in(variant("", "other.pem")->calls()), COFFER_OTHER_PROCESSOR);
  EXPECT_EQ(device.unlock_in(variant("s/<ProdID>1/<ProdID>2/")->calls()), COFFER_OTHER_PROCESSOR);
}

TEST_F(Sgx, SignsInTwoStepsAsInOne) {
  const auto sign_twice = [&](const std::string& binary) {
    signing("e=" + binary + " key=" + kKey + R"(
      sign with-key $e $key one.so
      sign prepare $e release
      openssl dgst -sha256 -sign $key -out release/signature release/material
      openssl rsa -in $key -pubout -out release/public.pem
      sign finish $e release two.so
      for n in one two; do
        $SGX_SDK/bin/x64/sgx_sign dump -enclave $n.so -dumpfile $n.txt
        grep -A2 -e mrsigner -e enclave_hash.m -e body.attribute $n.txt >$n.identity
      done
      cmp one.identity two.identity)");
  };
  sign_twice(kHardware);
  // The debug flag, which is bit 1, is off, and the mask makes that binding.
  const std::string identity = scratch.read("two.identity");
  EXPECT_NE(identity.find("attributes.flags: 0x4\n"), std::string::npos) << identity;
  EXPECT_NE(identity.find("attribute_mask.flags: 0xff00ffffffffffff"), std::string::npos);
  signing(std::string("! sign finish ") + kSimulated + " release wrong.so");
  expect_problem(Problem::kUnusable, "did not load", [&] { load(scratch.path("two.so")); });

  sign_twice(kSimulated);
  EXPECT_EQ(device.unlock_in(load(scratch.path("two.so"))->calls()), COFFER_OK);
}

}  // namespace
}  // namespace coffer::host
