// What holds for the enclave's calls taken together.
#include <sys/syscall.h>

#include "board_body.h"
#include "failing_calls.h"
#include "fixture.h"
#include "session.h"

namespace coffer::test {
namespace {

class Calls : public Unlocked {
 protected:
  template <typename Output>
  void gave(coffer_status status, const Output& output) {
    EXPECT_EQ(status, COFFER_OK);
    const auto* first = reinterpret_cast<const uint8_t*>(&output);
    given.insert(given.end(), first, first + sizeof output);
  }

  bool was_given(View secret) const {
    return std::search(given.begin(), given.end(), secret.begin(), secret.end()) != given.end();
  }

  void amend(coffer_change change, View subject) {
    gave(ecall_amend(&device.factors, device.enrolment->slot_keys, roster.data(), roster.size(),
                     change, subject.data(), subject.size(), 0, record.get(), small.data()),
         *record);
    gave(COFFER_OK, small);
    roster = join({roster, roster_of({bytes_of(*record)})});
  }

  Bytes given;
  std::unique_ptr<coffer_record> record = std::make_unique<coffer_record>();
  Fixed<COFFER_SLOT_KEYS_SIZE> small{};
};

TEST_F(Calls, GiveOutNoContentKeyFileKeyOrDeviceKey) {
  Device asking(2);
  Device recovered(3);
  const auto epochs = std::make_unique<coffer_epochs>();
  const Hash hash{};
  const uint64_t session = device.session;
  gave(COFFER_OK, *device.enrolment);  // These four are from ecall_create, ecall_unlock and
  gave(COFFER_OK, recovery_key);       // ecall_new_header.
  gave(COFFER_OK, device.name_key);
  gave(COFFER_OK, header);
  gave(ecall_new_device(&asking.factors.device), asking.factors.device);
  gave(recover(recovered, roster), *recovered.enrolment);  // ecall_recover
  gave(ecall_request(&asking.factors, &kNote, device.enrolment->vault_id, asking.enrolment.get()),
       *asking.enrolment);
  amend(COFFER_APPROVE, asking.record());
  amend(COFFER_REVOKE, View(asking.enrolment->member_id, COFFER_ID_SIZE));
  const Bytes board = Policy{
      1,
      {{View(device.enrolment->member_id, COFFER_ID_SIZE).take<kHashSize>(),
        false}}}.encode();
  gave(ecall_overrule(recovery_key.data(), roster.data(), roster.size(), COFFER_SET_BOARD,
                      board.data(), board.size(), 0, record.get()),
       *record);
  amend(COFFER_REPLACE_RECOVERY_KEY, {});
  gave(ecall_update(session, roster.data(), roster.size(), 0, epochs.get()), *epochs);
  gave(ecall_reseal_slot(&device.factors, device.enrolment->slot_keys, &asking.factors,
                         small.data()),
       small);
  gave(ecall_verifier(&device.factors, small.data()), small);
  gave(ecall_sign(session, hash.data(), small.data()), small);
  gave(ecall_sign_head(session, hash.data(), small.data()), small);
  gave(ecall_sign_recovery_head(recovery_key.data(), hash.data(), small.data()), small);
  gave(ecall_sign_statement(session, hash.data(), hash.size(), small.data()), small);
  gave(ecall_new_header(session, COFFER_KIND_FILE, header.data()), header);
  Fixed<kHashSize + COFFER_BLOCK_OVERHEAD> block{};
  gave(ecall_seal(session, header.data(), 0, hash.data(), hash.size(), block.data(), block.size()),
       block);
  gave(ecall_open(session, header.data(), 0, block.data(), block.size(), small.data(), kHashSize),
       small);

  const std::shared_ptr<const Session> inside = sessions().get(session);
  EXPECT_EQ(ecall_lock(session), COFFER_OK);
  EXPECT_TRUE(was_given(inside->keyring.name_key()));
  EXPECT_FALSE(was_given(inside->slot.seed));
  EXPECT_EQ(inside->keyring.epochs().size(), 3U);
  for (const Epoch& epoch : inside->keyring.epochs()) {
    const View key = inside->keyring.content_key(epoch);
    EXPECT_FALSE(was_given(key));
    EXPECT_FALSE(
        was_given(platform::hkdf_sha256(key, {}, join({text("coffer/1 file key"), header}))));
  }
}

// A generator of its own would go on without the kernel.
TEST_F(Calls, AskTheKernelForEachKeyAndNonce) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto failures = [&] {
    Fixed<COFFER_BLOCK_OVERHEAD> block{};
    Fixed<COFFER_HEADER_SIZE> other{};
    coffer_device secret{};
    const coffer_status statuses[] = {
        ecall_new_device(&secret), ecall_new_header(device.session, COFFER_KIND_FILE, other.data()),
        ecall_seal(device.session, header.data(), 0, small.data(), 0, block.data(), block.size()),
        ecall_amend(&device.factors, device.enrolment->slot_keys, roster.data(), roster.size(),
                    COFFER_REPLACE_RECOVERY_KEY, small.data(), 0, 0, record.get(), small.data())};
    return static_cast<int>(
        std::count(std::begin(statuses), std::end(statuses), COFFER_PLATFORM_FAILED));
  };
  const auto without_the_kernel = [&] {
    fail_system_call(SYS_getrandom, EIO);
    _exit(failures());
  };
  EXPECT_EQ(failures(), 0);
  EXPECT_EXIT(without_the_kernel(), testing::ExitedWithCode(4), "");
}

}  // namespace
}  // namespace coffer::test
