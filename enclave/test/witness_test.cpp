// What the enclave does for a witness: heads, the setting, and the third factor.
#include "fixture.h"
#include "roster.h"
#include "slot.h"

namespace coffer::test {
namespace {

using Witnessed = Unlocked;

TEST_F(Witnessed, AHeadsSignatureIsGoodForNothingElse) {
  const Hash hash{1};
  const Bytes head = join({text("coffer/1 witness head"), hash});
  const Bytes envelope = join({text("coffer/1 journal envelope"), hash});
  const Member self =
      Identity(Role::kDevice, Slot::open(device.factors, device.enrolment->slot_keys).seed)
          .member();
  const Member paper = Identity(Role::kRecovery, Key(recovery_key)).member();
  Signature signature{};

  ASSERT_EQ(ecall_sign_head(device.session, hash.data(), signature.data()), COFFER_OK);
  EXPECT_TRUE(platform::p256_verify(self.signing, head, signature));
  EXPECT_FALSE(platform::p256_verify(self.signing, envelope, signature));
  ASSERT_EQ(ecall_sign_recovery_head(recovery_key.data(), hash.data(), signature.data()),
            COFFER_OK);
  EXPECT_TRUE(platform::p256_verify(paper.signing, head, signature));
  ASSERT_EQ(ecall_lock(device.session), COFFER_OK);
  EXPECT_EQ(ecall_sign_head(device.session, hash.data(), signature.data()), COFFER_LOCKED);
}

TEST_F(Witnessed, AnEnvelopesSignatureIsGoodForNothingElse) {
  const Hash hash{1};
  const Member self =
      Identity(Role::kDevice, Slot::open(device.factors, device.enrolment->slot_keys).seed)
          .member();
  Signature signature{};

  ASSERT_EQ(ecall_sign(device.session, hash.data(), signature.data()), COFFER_OK);
  EXPECT_TRUE(platform::p256_verify(self.signing, join({text("coffer/1 journal envelope"), hash}),
                                    signature));
  EXPECT_FALSE(
      platform::p256_verify(self.signing, join({text("coffer/1 witness head"), hash}), signature));
  EXPECT_FALSE(platform::p256_verify(self.signing, hash, signature));
}

TEST_F(Witnessed, ASettingTakesThePasswordAndChangesNoMember) {
  const auto record = std::make_unique<coffer_record>();
  Fixed<COFFER_KEY_SIZE> unused{};
  const auto set = [&](const Device& by, const Bytes& setting) {
    return ecall_amend(&by.factors, device.enrolment->slot_keys, roster.data(), roster.size(),
                       COFFER_SET_WITNESS, setting.data(), setting.size(), 0, record.get(),
                       unused.data());
  };
  const Bytes setting(COFFER_MAX_SETTING_SIZE, 'x');

  EXPECT_EQ(set(Device(2), setting), COFFER_WRONG_SECRET);
  EXPECT_EQ(set(device, {}), COFFER_BAD_ARGUMENT);
  EXPECT_EQ(set(device, join({setting, text("x")})), COFFER_BAD_ARGUMENT);
  ASSERT_EQ(set(device, setting), COFFER_OK);
  const Bytes made = bytes_of(*record);
  EXPECT_NE(std::search(made.begin(), made.end(), setting.begin(), setting.end()), made.end());
  const Roster after(Record::decode(device.record()).id(),
                     Roster::decode_all(roster_of({device.record(), made})));
  EXPECT_EQ(after.entries().size(), 2U);
  EXPECT_EQ(after.active().size(), 2U);
}

TEST_F(Witnessed, ASlotUnderAShareNeedsAllThreeFactors) {
  Device locked(1);
  std::fill_n(locked.factors.witness_share, COFFER_KEY_SIZE, 7);
  ASSERT_EQ(ecall_reseal_slot(&device.factors, device.enrolment->slot_keys, &locked.factors,
                              locked.enrolment->slot_keys),
            COFFER_OK);
  EXPECT_EQ(locked.unlock(roster), COFFER_OK);

  locked.factors.stretched_password[0] ^= 1U;
  EXPECT_EQ(locked.unlock(roster), COFFER_WRONG_SECRET);
  locked.factors.stretched_password[0] ^= 1U;
  locked.factors.witness_share[0] ^= 1U;
  EXPECT_EQ(locked.unlock(roster), COFFER_WRONG_SECRET);
  std::fill_n(locked.factors.witness_share, COFFER_KEY_SIZE, 0);
  EXPECT_EQ(locked.unlock(roster), COFFER_WRONG_SECRET);
}

TEST_F(Witnessed, AVerifierTakesTheDeviceSecretAndThePasswordAndIsNoSlotKey) {
  const auto verifier_of = [](const coffer_factors& factors) {
    Key made;
    EXPECT_EQ(ecall_verifier(&factors, made.data()), COFFER_OK);
    return join({made});
  };
  const Bytes own = verifier_of(device.factors);
  coffer_factors guess = device.factors;

  guess.witness_share[0] = 1;
  EXPECT_EQ(verifier_of(guess), own);
  guess.stretched_password[0] ^= 1U;
  EXPECT_NE(verifier_of(guess), own);
  EXPECT_NE(verifier_of(Device(1).factors), own);
  EXPECT_THROW(open_box(Key(View(own)), View(device.enrolment->slot_keys, COFFER_SLOT_KEYS_SIZE),
                        COFFER_WRONG_SECRET),
               Failure);
}

}  // namespace
}  // namespace coffer::test
