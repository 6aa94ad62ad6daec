#include "team.h"

namespace coffer::test {
namespace {

template <typename Call>
coffer_status outcome(Call call) {
  try {
    call();
    return COFFER_OK;
  } catch (const Failure& failure) {
    return failure.status;
  }
}

bool is_wrapped_to(const Record& record, const Person& person) {
  return BoardBody::decode(record.body()).common.keys.wraps.count(person.id()) > 0;
}

TEST_F(Team, UpgradingKeepsEveryKeyAndStartsANewEpoch) {
  const Epoch old = session(base, a).current.front();
  EXPECT_TRUE(session(base + upgrade, b).current.empty());
  EXPECT_TRUE(session(base + upgrade, b).owes_keys);
  for (const Person* member : {&a, &b, &c}) {
    const Session now = session(team, *member);
    ASSERT_EQ(now.current.size(), 1U);
    EXPECT_NE(now.current.front(), old);
    EXPECT_FALSE(now.owes_keys);
    EXPECT_TRUE(holds(team, *member, old));
    EXPECT_TRUE(holds(team, paper, now.current.front()));
  }
  EXPECT_EQ(upgrade.encode()[6], 1) << "a mounted first release would pass over a later preamble";
  EXPECT_EQ(outcome([&] { Body::decode(upgrade.body()); }), COFFER_TOO_NEW);
}

TEST_F(Team, WrapsNoKeyBeforeTheVotesAreIn) {
  const Record proposal = enrol(team, a, d);
  EXPECT_FALSE(roster(team + proposal).is_known(d.id()));
  EXPECT_FALSE(is_wrapped_to(with_keys(team + proposal, a).back(), d));
  EXPECT_FALSE(roster(team + proposal + vote(team, a, proposal)).is_known(d.id()));
  EXPECT_EQ(outcome([&] { approve(team, a, d); }), COFFER_BAD_ARGUMENT);

  const Records joined = passed(team, proposal, {&b});
  EXPECT_EQ(session(joined, d).current, session(team, a).current);
}

TEST_F(Team, AddsUpVotesThatWereCastApart) {
  const Records all =
      passed(team, by(team, a, &BoardAct::set_board, board_of(3, {&a, &b, &c})), {&b});
  const Record proposal = enrol(all, a, d);
  EXPECT_FALSE(roster(all + vote(all, b, proposal)).is_known(d.id()));
  EXPECT_TRUE(roster(all + vote(all, b, proposal) + vote(all, c, proposal)).is_active(d.id()));
}

TEST_F(Team, NeedsTheApprovalOfAVetoHolder) {
  const Records vetoed =
      passed(team, by(team, a, &BoardAct::set_board, board_of(2, {&a, &b, &c}, &c)), {&b});
  const Record without = vote(vetoed, b, enrol(vetoed, a, d));
  EXPECT_FALSE(roster(vetoed + without).is_known(d.id()));
  EXPECT_TRUE(roster(vetoed + vote(vetoed, c, without)).is_active(d.id()));
}

TEST_F(Team, TakesNoBoardWhoseApprovalsAreNoMajority) {
  for (const size_t approvals : {0U, 1U, 4U}) {
    EXPECT_EQ(outcome([&] {
                Policy::decode(board_of(approvals, {&a, &b, &c}).encode());
              }),
              COFFER_DAMAGED);
  }
  EXPECT_EQ(outcome([&] { Policy::decode(board_of(1, {&a, &b}).encode()); }), COFFER_DAMAGED);
}

TEST_F(Team, GivesNoVoteToAWriterOrAReader) {
  for (const Access access : {Access::kWriter, Access::kReader}) {
    const Records joined = passed(team, enrol(team, a, d, access), {&b});
    Record proposal = expel(joined, a, b);
    EXPECT_NE(outcome([&] { vote(joined, d, proposal); }), COFFER_OK);
    EXPECT_TRUE(roster(joined + proposal.sign(d.identity)).is_active(b.id()));
  }
}

TEST_F(Team, GivesAReaderNoKeyToWriteUnder) {
  const Records joined = passed(team, enrol(team, a, d, Access::kReader), {&b});
  EXPECT_TRUE(holds(joined, d, session(joined, a).current.front()));
  EXPECT_TRUE(session(joined, d).current.empty());
  EXPECT_EQ(outcome([&] { with_keys(joined, d); }), COFFER_REVOKED);

  const Record promotion =
      by(joined, a, &BoardAct::set_role, d.id(), Access::kWriter, std::set<Hash>{});
  EXPECT_TRUE(session(joined + promotion, d).current.empty());
  EXPECT_FALSE(session(joined + vote(joined, b, promotion), d).current.empty());
}

TEST_F(Team, LetsNoChangeRideAlongWithAnother) {
  const Person e;
  const Record setting = by(team, c, &BoardAct::set, text("name"), text("value"));
  const Record enrolment = enrol(team, c, d);
  const Records tricks{
      forged(setting, {&c}, [&](BoardBody& body) { body.common.added = {e.entrant()}; }),
      forged(setting, {&c}, [&](BoardBody& body) { body.common.revoked = {b.id()}; }),
      forged(setting, {&c}, [&](BoardBody& body) { body.policy = board_of(1, {&c}); }),
      forged(enrolment, {&c}, [&](BoardBody& body) { body.request.clear(); }),
      // The code that a voter types is that of another device's request.
      forged(enrolment, {&c},
             [&](BoardBody& body) {
               body.common.added = {e.entrant()};
               body.member = e.id();
             }),
      forged(expel(team, c, b), {&c},
             [&](BoardBody& body) { body.common.revoked = {paper.id()}; })};
  for (Record trick : tricks) {
    EXPECT_EQ(outcome([&] { vote(team, a, trick); }), COFFER_BAD_ARGUMENT);
    EXPECT_EQ(roster(team + trick.sign(a.identity)).board()->decisions().size(), 1U);
  }
}

TEST_F(Team, TakesNoMemberThatKeysCannotBeWrappedTo) {
  Entrant broken = d.entrant();
  broken.member.agreement.back() ^= 1U;
  Identity signer = d.identity;
  signer.agreement.public_key = broken.member.agreement;
  const Bytes request = Request{first.id(), broken, 0}.sign(signer).encode();
  EXPECT_EQ(outcome([&] { by(team, a, &BoardAct::enrol, View(request), Access::kWriter); }),
            COFFER_BAD_ARGUMENT);
}

TEST_F(Team, ShutsARevokedMemberOutOfTheNextEpoch) {
  const Record revocation = vote(team, b, expel(team, a, c));
  EXPECT_TRUE(session(team + revocation, a).current.empty());
  const Records after = with_keys(team + revocation, b);
  const Epoch next = session(after, a).current.front();
  EXPECT_FALSE(holds(after, c, next));
  // A device that lacks the revocation must not get that key, since it would pass it on.
  EXPECT_FALSE(holds(team + after.back(), a, next));
  const Record copy = forged(after.back(), {&c}, [&](BoardBody& body) {
    body.common.author = c.id();
    body.common.parents = {upgrade.id()};
  });
  EXPECT_FALSE(holds(team + copy, a, next));
}

TEST_F(Team, LetsNoMemberAloneLockOutOrLetIn) {
  const Records revoked = passed(team, expel(team, a, c), {&b});
  const Record own_board = forged(upgrade, {&c}, [&](BoardBody& body) {
    body.common.author = c.id();
    body.common.parents = {upgrade.id()};
    body.policy = board_of(1, {&c});
  });
  Fields later = Body::decode(base.back().body()).fields();
  later.erase(later.begin());
  later.emplace(Tag::kReaderVersion, Bytes{0, 3});
  Record too_new = Record(RecordKind::kRoster, encode_fields(later)).sign(c.identity);
  const Records strikes{revoke(base, c, a),
                        revoke(base, c, b),
                        approve(base, c, d),
                        expel(team, c, a),
                        enrol(team, c, d),
                        own_board,
                        by(base, c, &BoardAct::set_board, board_of(1, {&c})),
                        too_new};
  for (const Records& before : {team, revoked}) {
    const Records all = before + strikes;
    EXPECT_EQ(choice(all, upgrade.id()).chain, std::vector<Hash>{upgrade.id()});
    EXPECT_FALSE(choice(all, upgrade.id()).undecided);
    EXPECT_EQ(roster(all).active().size(), roster(before).active().size());
    EXPECT_EQ(session(all, a).current, session(before, a).current);
    EXPECT_FALSE(is_wrapped_to(with_keys(all, b).back(), d));
  }
  EXPECT_EQ(outcome([&] { roster(team + too_new.sign(a.identity)); }), COFFER_TOO_NEW);
}

TEST_F(Team, TrustsNoWrapThatItHasNotChecked) {
  const Record revocation = vote(team, b, expel(team, a, c));
  const Record spoilt = forged(with_keys(team + revocation, b).back(), {&b}, [&](BoardBody& body) {
    body.common.keys.wraps.at(paper.id()).back() ^= 1U;
  });
  const Records seen = team + revocation + spoilt;
  EXPECT_TRUE(session(seen, a).current.empty());
  const Records mended = with_keys(seen, a);
  EXPECT_TRUE(holds(mended, paper, session(mended, a).current.front()));
}

TEST_F(Team, CountsNoVoteThatARevocationDidNotKnowOf) {
  Record open = enrol(team, a, d);
  const Records after = passed(team, expel(team, a, c), {&b}) + open.sign(c.identity);
  EXPECT_FALSE(roster(after).is_active(d.id()));
  EXPECT_TRUE(roster(after + vote(after, b, open)).is_active(d.id()));
}

TEST_F(Team, TellsAVoterWhatARevocationWouldUndo) {
  const Record revocation = expel(team, a, c);
  const Records joined = passed(team, enrol(team, a, d), {&c}) + revocation;
  const Roster now = roster(joined);
  EXPECT_EQ(now.board()->undone_by(*now.board()->find(revocation.id())).size(), 1U);
  const Records after = passed(joined, revocation, {&b});
  EXPECT_FALSE(holds(after, d, session(after, a).current.front()));
}

TEST_F(Team, GivesNoKeyOnTheWordOfRevokedMembersHoweverMany) {
  const Person e;
  Records now = passed(team, enrol(team, a, d), {&b});
  now = passed(now, by(now, a, &BoardAct::set_board, board_of(2, {&a, &b, &d})), {&b});
  now = passed(now, expel(now, a, c), {&d});
  now = passed(now, expel(now, a, b), {&d});
  Records theirs = team + vote(team, c, by(team, b, &BoardAct::set_board, board_of(2, {&b, &c})));
  theirs = passed(theirs, enrol(theirs, b, e), {&c}) + vote(team, c, enrol(team, b, e));
  EXPECT_FALSE(roster(now + theirs).is_active(e.id()));
  const Record keys = with_keys(now + theirs, a).back();
  for (const Person* outsider : People{&b, &c, &e}) {
    EXPECT_FALSE(is_wrapped_to(keys, *outsider));
  }
}

TEST_F(Team, HoldsChangesOnOldParentsToTheNewBoard) {
  const Record early = enrol(team, b, d);
  const Records all =
      passed(team, by(team, a, &BoardAct::set_board, board_of(3, {&a, &b, &c})), {&b});
  EXPECT_EQ(outcome([&] { vote(all, c, early); }), COFFER_BAD_ARGUMENT);
  EXPECT_FALSE(roster(all + vote(team, c, early)).is_active(d.id()));
}

TEST_F(Team, NeedsBothOfTwoBoardsThatWereSetAtOnce) {
  const Records both = team +
                       vote(team, c, by(team, a, &BoardAct::set_board, board_of(2, {&a, &c}))) +
                       vote(team, c, by(team, b, &BoardAct::set_board, board_of(2, {&b, &c})));
  const Record two = vote(both, c, enrol(both, a, d));
  EXPECT_FALSE(roster(both + two).is_known(d.id()));
  EXPECT_TRUE(roster(both + vote(both, b, two)).is_active(d.id()));
}

TEST_F(Team, ReplacesTheRecoveryKeyOnlyByAVote) {
  const Person next(Role::kRecovery);
  const Record proposal = by(team, a, &BoardAct::replace_recovery_key, next.identity);
  EXPECT_TRUE(roster(team + proposal).is_active(paper.id()));
  EXPECT_FALSE(is_wrapped_to(with_keys(team + proposal, a).back(), next));

  const Records after = passed(team, proposal, {&b});
  EXPECT_EQ(Roster::vault_id_of(after, next.identity.member()), first.id());
  EXPECT_TRUE(holds(after, next, session(after, c).current.front()));
  EXPECT_FALSE(holds(after, paper, session(after, c).current.front()));
  const Records abused = after + by(team, paper, &BoardAct::recover, d.entrant()) +
                         by(team, paper, &BoardAct::set_board, board_of(1, {&c}));
  EXPECT_FALSE(roster(abused).is_active(d.id()));
  EXPECT_EQ(choice(abused, upgrade.id()).chain.size(), 1U);
}

TEST_F(Team, EndsADeadlockAndAnOldMajorityWithTheRecoveryKey) {
  const Record reset = by(team, paper, &BoardAct::set_board, board_of(1, {&a}));
  EXPECT_EQ(choice(team + reset, upgrade.id()).chain.back(), reset.id());
  Records now = following(reset.id(), team + reset);
  now = now + expel(now, a, b);
  now = with_keys(now + expel(now, a, c), a);

  const Person theirs(Role::kRecovery);
  const Records all = now + vote(team, c, expel(team, b, a)) + vote(team, c, enrol(team, b, d)) +
                      vote(team, c, by(team, b, &BoardAct::replace_recovery_key, theirs.identity));
  EXPECT_EQ(choice(all, reset.id()).chain.back(), reset.id());
  EXPECT_EQ(roster(all).active().size(), 2U);
  ASSERT_EQ(session(all, a).current, session(now, a).current);
  EXPECT_FALSE(holds(all, b, session(all, a).current.front()));
}

TEST_F(Team, LeavesABoardOfOneNoWayBack) {
  const Record alone = by(base, a, &BoardAct::set_board, board_of(1, {&a}));
  const Records solo = with_keys(base + alone, a);
  const Record shared = by(solo, a, &BoardAct::set_board, board_of(2, {&a, &b, &c}));
  EXPECT_EQ(choice(solo + shared, {}).chain, (std::vector<Hash>{alone.id(), shared.id()}));
  const Records late =
      following(shared.id(), solo + shared + expel(solo, a, b) + enrol(solo, a, d));
  EXPECT_TRUE(roster(late).is_active(b.id()));
  EXPECT_FALSE(roster(late).is_active(d.id()));
}

TEST_F(Team, FollowsNoUpgradeByARevokedMemberOrOfTwo) {
  const Record theirs = by(base, c, &BoardAct::set_board, board_of(1, {&c}));
  const Board::Choice revoked = choice(base + revoke(base, a, c) + theirs, {});
  EXPECT_TRUE(revoked.chain.empty());
  EXPECT_FALSE(revoked.undecided);
  EXPECT_EQ(revoked.rivals.size(), 1U);
  // Nor one that would take a revocation back.
  for (const Records& unclear : {team + theirs, team + revoke(base, b, c), base + team.back()}) {
    EXPECT_TRUE(choice(unclear, {}).chain.empty());
    EXPECT_TRUE(choice(unclear, {}).undecided);
  }
}

TEST_F(Team, KeepsTheKeysOfADeviceThatMissedTheUpgrade) {
  const Records offline = base + revoke(base, b, c);
  const Epoch late = session(offline, b).current.front();
  EXPECT_TRUE(holds(team + offline, a, late));
  EXPECT_EQ(session(team + offline, a).current, session(team, a).current);
}

TEST_F(Team, KeepsTheNewestValuesOfASetting) {
  const auto set = [&](const Records& seen, const Person& author, View value) {
    return vote(seen, c, by(seen, author, &BoardAct::set, text("name"), value));
  };
  const Records crossed = team + set(team, a, text("one")) + set(team, b, text("two"));
  EXPECT_EQ(roster(crossed).board()->settings().size(), 2U);
  const Roster settled = roster(crossed + set(crossed, a, text("three")));
  ASSERT_EQ(settled.board()->settings().size(), 1U);
  EXPECT_TRUE(same(settled.board()->decisions()[settled.board()->settings()[0]].body.setting_value,
                   text("three")));
}

}  // namespace
}  // namespace coffer::test
