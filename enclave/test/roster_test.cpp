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
    body.parents = {Record::decode(device.record()).id()};
    Fields fields = body.fields();
    fields.emplace(tag, value);
    return Record::sign(fields, signer).encode();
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
  ASSERT_EQ(ecall_create(&other.factors, other.enrolment.get(), other_key.data()), COFFER_OK);
  EXPECT_EQ(device.unlock(roster_of({other.record()})), COFFER_DAMAGED);
  EXPECT_EQ(recover(other, roster_of({other.record()})), COFFER_WRONG_SECRET);
}

TEST_F(Rosters, GrowByRecoveryAndAreReadInAnyOrder) {
  Device second(2);
  Device third(3);
  ASSERT_EQ(recover(second, roster), COFFER_OK);
  ASSERT_EQ(recover(third, roster_of({second.record(), device.record()})), COFFER_OK);
  EXPECT_EQ(Record::decode(third.record()).body().parents,
            std::set<Hash>{Record::decode(second.record()).id()});

  const Bytes junk{1, 2, 3};
  ASSERT_EQ(third.unlock(roster_of({third.record(), junk, second.record(), device.record()})),
            COFFER_OK);
  EXPECT_EQ(third.name_key, device.name_key);
  EXPECT_EQ(third.unlock(roster_of({third.record(), device.record()})), COFFER_NOT_ENROLLED);
}

TEST_F(Rosters, IgnoreAStrangersRecord) {
  const Identity stranger(Role::kDevice, random_key());
  const Record first = Record::decode(device.record());
  Body body;
  body.parents = {first.id()};
  body.members = {stranger.member()};
  body.keyrings.emplace(stranger.member().id(), Keyring::generate().wrap(stranger.member()));

  EXPECT_THROW(
      Roster(first.id(), {first, Record::sign(body.fields(), stranger)}).keyring_for(stranger),
      Failure);
  EXPECT_NO_THROW(
      Roster(first.id(), {first, Record::sign(body.fields(), recovery())}).keyring_for(stranger));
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
  const Bytes version{0, 1, 0, 0, 0, 2, 0, 1};
  const Bytes low{0x80, 0, 0, 0, 0, 1, 1};
  const Bytes high{0x80, 0, 0, 0, 0, 1, 2};
  EXPECT_NO_THROW(Body::decode(join({version, low, high})));
  EXPECT_THROW(Body::decode(join({version, high, low})), Failure);
  EXPECT_THROW(Body::decode(join({version, low, low})), Failure);
  EXPECT_THROW(Body::decode(join({low, version})), Failure);
  EXPECT_THROW(Body::decode(low), Failure);
}

}  // namespace
}  // namespace coffer::test
