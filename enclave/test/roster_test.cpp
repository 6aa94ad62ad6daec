#include "roster.h"

#include "fixture.h"

namespace coffer::test {
namespace {

class Rosters : public Unlocked {
 protected:
  Identity recovery() const { return {Role::kRecovery, Key(View(recovery_key))}; }

  // A child of the first record, with one more field.
  Bytes child(const Identity& signer, Tag tag, const Bytes& value) const {
    Body body;
    body.author = signer.member().id();
    body.vault_id = Record::decode(device.record()).id();
    body.parents = {body.vault_id};
    Fields fields = body.fields();
    fields.emplace(tag, value);
    return Record(RecordKind::kRoster, encode_fields(fields)).sign(signer).encode();
  }
};

TEST_F(Rosters, FailOnAnyChangedOrMissingByteOfTheFirstRecord) {
  const Bytes good = device.record();
  for (size_t i = 0; i < good.size(); ++i) {
    Bytes bad = good;
    bad[i] ^= 1U;
    EXPECT_EQ(device.unlock(roster_of({bad})), COFFER_DAMAGED) << i;
    bad = good;
    bad.resize(i);
    EXPECT_EQ(device.unlock(roster_of({bad})), COFFER_DAMAGED) << i;
  }
}

TEST_F(Rosters, OfAnotherVaultDoNotPassForOurs) {
  Device other(1);
  Fixed<COFFER_KEY_SIZE> other_key{};
  ASSERT_EQ(ecall_create(&other.factors, &kNote, other.enrolment.get(), other_key.data()),
            COFFER_OK);
  EXPECT_EQ(device.unlock(roster_of({other.record()})), COFFER_DAMAGED);
  EXPECT_EQ(recover(other, roster_of({other.record()})), COFFER_WRONG_SECRET);
}

TEST_F(Rosters, GrowByRecoveryAndAreReadInAnyOrder) {
  Device second(2);
  Device third(3);
  ASSERT_EQ(recover(second, roster), COFFER_OK);
  ASSERT_EQ(recover(third, roster_of({second.record(), device.record()})), COFFER_OK);
  EXPECT_EQ(Body::decode(Record::decode(third.record()).body()).parents,
            std::set<Hash>{Record::decode(second.record()).id()});

  const Bytes junk{1, 2, 3};
  ASSERT_EQ(third.unlock(roster_of({third.record(), junk, second.record(), device.record()})),
            COFFER_OK);
  EXPECT_EQ(third.name_key, device.name_key);
  EXPECT_EQ(third.unlock(roster_of({third.record(), device.record()})), COFFER_NOT_ENROLLED);
}

TEST_F(Rosters, AreTooNewOnlyOnAMembersWord) {
  const Identity stranger(Role::kDevice, random_key());
  const auto unlock_with = [&](const Bytes& record) {
    return device.unlock(roster_of({device.record(), record}));
  };
  EXPECT_EQ(unlock_with(child(recovery(), Tag::kReaderVersion, {0, 2})), COFFER_TOO_NEW);
  EXPECT_EQ(unlock_with(child(recovery(), static_cast<Tag>(99), {})), COFFER_TOO_NEW);
  EXPECT_EQ(unlock_with(child(recovery(), Tag::kFirstIgnorable, {1})), COFFER_OK);
  EXPECT_EQ(unlock_with(child(stranger, Tag::kReaderVersion, {0, 2})), COFFER_OK);
}

TEST(Bodies, HaveOneEncoding) {
  const Bytes needed = encode_fields(Body().fields());
  const Bytes low{0x80, 0, 0, 0, 0, 1, 1};
  const Bytes high{0x80, 0, 0, 0, 0, 1, 2};
  EXPECT_NO_THROW(Body::decode(join({needed, low, high})));
  EXPECT_THROW(Body::decode(join({needed, high, low})), Failure);
  EXPECT_THROW(Body::decode(join({needed, low, low})), Failure);
  EXPECT_THROW(Body::decode(join({low, needed})), Failure);
  EXPECT_THROW(Body::decode(low), Failure);
  Fields two_times = Body().fields();
  two_times.emplace(Tag::kTime, Bytes(8, 1));
  EXPECT_THROW(Body::decode(encode_fields(two_times)), Failure);
}

}  // namespace
}  // namespace coffer::test
