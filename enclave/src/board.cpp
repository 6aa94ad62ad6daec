// Which records of format 2 are decisions. None of this depends on the founding that is followed.
#include "board.h"

namespace coffer {
namespace {

// One member that no key can be wrapped to would leave all the others without one.
bool can_take_keys(const Entrant& entrant) {
  Key any;
  any.data()[any.size() - 1] = 2;
  return attempt([&] { platform::p256_agree(any, entrant.member.agreement); }) == COFFER_OK;
}

}  // namespace

Board::Board(const Roster& first_format, const std::vector<Record>& records)
    : known_(first_format.known()) {
  std::map<Hash, Copies> copies;
  std::map<Hash, BoardBody> waiting;
  for (const Record& record : records) {
    if (BoardBody::is_one(record.body())) {
      Copies& all = copies[record.id()];
      all.push_back(&record);
      if (all.size() == 1) {
        attempt([&] { waiting.emplace(record.id(), BoardBody::decode(record.body())); });
      }
    }
  }
  std::set<Hash> present;
  for (const Roster::Entry& entry : first_format.entries()) {
    present.insert(entry.id);
  }
  const auto is_here = [&](const Hash& id) { return present.count(id) + index_.count(id) > 0; };
  for (bool more = true; more;) {
    const size_t before = decisions_.size();
    for (auto next = waiting.begin(); next != waiting.end();) {
      BoardBody& body = next->second;
      const std::set<Hash>& parents = body.common.parents;
      if (body.subject == Subject::kRejection ||
          !std::all_of(parents.begin(), parents.end(), is_here)) {
        ++next;
        continue;
      }
      take(first_format, std::move(body), copies.at(next->first));
      next = waiting.erase(next);
    }
    more = decisions_.size() > before;
  }
  // A board that was set meanwhile may have seats for more of the signers.
  for (std::vector<Entry>* entries : {&decisions_, &proposals_}) {
    for (Entry& entry : *entries) {
      gather_signatures(entry, copies.at(entry.id()));
    }
  }
  for (auto& [id, body] : waiting) {
    if (body.subject == Subject::kRejection && body.common.vault_id == first_format.vault_id()) {
      Entry entry(*copies.at(id).front(), std::move(body));
      gather_signatures(entry, copies.at(id));
      if (entry.signers.count(entry.author()) > 0) {
        rejections_.push_back(std::move(entry));
      }
    }
  }
}

void Board::take(const Roster& first_format, BoardBody body, const Copies& copies) {
  Entry entry(*copies.front(), std::move(body));
  if (entry.body.common.vault_id != first_format.vault_id()) {
    return;
  }
  gather_signatures(entry, copies);
  if (entry.signers.count(entry.author()) == 0 || !trace_past(first_format, entry) ||
      !is_well_formed(entry)) {
    return;
  }
  if (entry.is(Subject::kKeys)) {
    key_records_.push_back(std::move(entry));
  } else if (has_votes(entry)) {
    const size_t index = decisions_.size();
    index_.emplace(entry.id(), index);
    for (const Entrant& entrant : entry.body.common.added) {
      known_.emplace(entrant.member.id(), entrant.member);
      additions_.emplace(entrant.member.id(), index);
    }
    for (const Hash& member : entry.body.common.revoked) {
      revocations_.emplace(member, index);
    }
    for (const auto& seat : entry.body.policy.seats) {
      ever_seated_.insert(seat.first);
    }
    if (entry.body.sets_board()) {
      all_boards_.push_back(index);
    }
    decisions_.push_back(std::move(entry));
  } else if (!entry.is(Subject::kFounding)) {
    proposals_.push_back(std::move(entry));
  }
}

// Its parents are all of format 1, which makes it an upgrade, or all under one founding.
bool Board::trace_past(const Roster& first_format, Entry& entry) const {
  const std::set<Hash>& parents = entry.body.common.parents;
  if (std::none_of(parents.begin(), parents.end(),
                   [&](const Hash& id) { return index_.count(id) > 0; })) {
    if (entry.is(Subject::kFounding)) {
      entry.founders = std::make_shared<const Members>(first_format.until(parents).active());
    }
    return entry.founders != nullptr;
  }
  entry.past.resize(decisions_.size());
  for (const Hash& id : parents) {
    const auto found = index_.find(id);
    if (found == index_.end()) {
      return false;
    }
    const Entry& parent = decisions_[found->second];
    if (entry.founders != nullptr && entry.era != parent.next_era()) {
      return false;
    }
    entry.era = parent.next_era();
    entry.founders = parent.founders;
    entry.past[found->second] = true;
    for (size_t i = 0; i < parent.past.size(); ++i) {
      entry.past[i] = entry.past[i] || parent.past[i];
    }
  }
  std::vector<size_t> earlier;
  std::copy_if(all_boards_.begin(), all_boards_.end(), std::back_inserter(earlier),
               [&](size_t board) { return entry.knows(board); });
  entry.boards = newest(earlier);
  return true;
}

// A vote is a copy of the proposal with one more signature, so the copies add up.
void Board::gather_signatures(Entry& entry, const Copies& copies) const {
  const auto matters = [&](const Hash& signer) -> const Member* {
    for (const Entrant& entrant : entry.body.common.added) {
      if (entrant.member.role == Role::kRecovery && entrant.member.id() == signer) {
        return &entrant.member;
      }
    }
    const auto found = known_.find(signer);
    return found != known_.end() && (signer == entry.author() || ever_seated_.count(signer) > 0)
               ? &found->second
               : nullptr;
  };
  std::map<Hash, Signature> valid;
  for (const Hash& signer : entry.signers) {
    valid.emplace(signer, entry.record.signatures().at(signer));
  }
  // The fullest first, so that the result is a copy that exists, if one has them all.
  Copies fullest = copies;
  std::stable_sort(fullest.begin(), fullest.end(), [](const Record* a, const Record* b) {
    return a->signatures().size() > b->signatures().size();
  });
  for (const Record* copy : fullest) {
    for (const auto& [signer, signature] : copy->signatures()) {
      const Member* member = valid.count(signer) == 0 ? matters(signer) : nullptr;
      if (member != nullptr && copy->signed_by(*member)) {
        valid.emplace(signer, signature);
        entry.signers.insert(signer);
      }
    }
  }
  entry.record.replace_signatures(std::move(valid));
}

const Member* Board::enrolled_before(const Entry& entry, const Hash& member) const {
  const auto adding = additions_.equal_range(member);
  const bool enrolled = entry.founders->count(member) > 0 ||
                        std::any_of(adding.first, adding.second, [&](const auto& addition) {
                          return entry.knows(addition.second);
                        });
  return enrolled ? &known_.at(member) : nullptr;
}

bool Board::is_revoked_before(const Entry& entry, const Hash& member) const {
  const auto revoking = revocations_.equal_range(member);
  return std::any_of(revoking.first, revoking.second,
                     [&](const auto& revocation) { return entry.knows(revocation.second); });
}

bool Board::is_well_formed(const Entry& entry) const {
  const BoardBody& body = entry.body;
  const auto is = [&](const Hash& id, Role role) {
    const Member* member = enrolled_before(entry, id);
    return member != nullptr && member->role == role;
  };
  const Role revocable = entry.is(Subject::kRecoveryKey) ? Role::kRecovery : Role::kDevice;
  if (enrolled_before(entry, entry.author()) == nullptr ||
      is_revoked_before(entry, entry.author()) ||
      !std::all_of(body.common.added.begin(), body.common.added.end(), can_take_keys) ||
      !std::all_of(body.common.revoked.begin(), body.common.revoked.end(),
                   [&](const Hash& id) { return is(id, revocable); }) ||
      !std::all_of(body.policy.seats.begin(), body.policy.seats.end(), [&](const auto& seat) {
        return is(seat.first, Role::kDevice) && !is_revoked_before(entry, seat.first);
      })) {
    return false;
  }
  if (entry.is(Subject::kRole)) {
    return is(body.member, Role::kDevice);
  }
  if (entry.is(Subject::kRecoveryKey)) {
    return entry.signers.count(body.common.added.front().member.id()) > 0;
  }
  if (!entry.is(Subject::kEnrolment) || is_recovery(entry)) {
    return true;
  }
  // The code that a voter types covers the request, so that has to be this very device's.
  return attempt([&] {
           const Request request =
               Request::verify(Record::decode(body.request, RecordKind::kRequest));
           require(request.vault_id == body.common.vault_id &&
                       request.device.member.id() == body.member &&
                       request.device.name == body.common.added.front().name,
                   COFFER_DAMAGED);
         }) == COFFER_OK;
}

// The recovery key needs nobody else to enrol a device or to found a board.
bool Board::is_recovery(const Entry& entry) const {
  return known_.at(entry.author()).role == Role::kRecovery &&
         (entry.is(Subject::kEnrolment) || entry.is(Subject::kFounding));
}

bool Board::has_votes(const Entry& entry) const {
  if (is_recovery(entry)) {
    return true;
  }
  if (entry.is(Subject::kFounding)) {
    return meets(entry.boards, {entry.author()});  // An upgrade has no board to meet.
  }
  std::set<Hash> voters;
  std::copy_if(entry.signers.begin(), entry.signers.end(), std::inserter(voters, voters.end()),
               [&](const Hash& signer) { return !is_revoked_before(entry, signer); });
  return meets(entry.boards, voters);
}

bool Board::meets(const std::vector<size_t>& boards, const std::set<Hash>& voters) const {
  return std::all_of(boards.begin(), boards.end(),
                     [&](size_t board) { return decisions_[board].body.policy.is_met_by(voters); });
}

// Of decisions in ascending order, those that none of the others descends from.
std::vector<size_t> Board::newest(const std::vector<size_t>& indices) const {
  std::vector<size_t> found;
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
    if (std::none_of(found.begin(), found.end(),
                     [&](size_t later) { return decisions_[later].knows(*index); })) {
      found.push_back(*index);
    }
  }
  return found;
}

const Board::Entry* Board::find(const Hash& id) const {
  for (const std::vector<Entry>* entries : {&decisions_, &proposals_}) {
    for (const Entry& entry : *entries) {
      if (entry.id() == id) {
        return &entry;
      }
    }
  }
  return nullptr;
}

}  // namespace coffer
