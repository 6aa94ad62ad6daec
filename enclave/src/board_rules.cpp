// Which founding a device follows, and what the decisions under it come to.
#include "board.h"

namespace coffer {

Hash Board::first_founding(const std::vector<Record>& records) const {
  for (const Record& record : records) {
    const auto found = index_.find(record.id());
    if (found != index_.end() && decisions_[found->second].is(Subject::kFounding)) {
      return record.id();
    }
  }
  return {};
}

Board::Choice Board::choose(const Roster& first_format, const std::vector<Record>& records,
                            const Hash& pin) {
  Choice choice;
  Hash era = pin;
  for (;;) {
    if (era != Hash{}) {
      follow(era);
    }
    std::vector<Hash> next;
    for (const Entry& entry : decisions_) {
      if (entry.is(Subject::kFounding) && entry.era == era && may_found(first_format, entry)) {
        next.push_back(entry.id());
      }
    }
    if (next.size() != 1) {
      choice.undecided = !next.empty();
      break;
    }
    era = next.front();
  }
  for (Hash id = era; id != Hash{}; id = decisions_[index_.at(id)].era) {
    choice.chain.insert(choice.chain.begin(), id);
  }
  const auto is_chained = [&](const Hash& id) {
    return std::count(choice.chain.begin(), choice.chain.end(), id) > 0;
  };
  for (size_t i = 0; i < decisions_.size(); ++i) {
    const Entry& entry = decisions_[i];
    if (entry.is(Subject::kFounding) && !is_chained(entry.id()) &&
        (entry.era == Hash{} || is_chained(entry.era))) {
      choice.rivals.push_back(i);
    }
  }
  // An active member that signs in format 2 has left format 1, whether or not its upgrade is here.
  for (size_t i = 0; era == Hash{} && i < records.size(); ++i) {
    for (const auto& member : first_format.active()) {
      choice.undecided = choice.undecided || (BoardBody::is_one(records[i].body()) &&
                                              records[i].signed_by(member.second));
    }
  }
  return choice;
}

// By all that is known, and not only by its own past, which its author is free to choose.
bool Board::may_found(const Roster& first_format, const Entry& candidate) const {
  if (candidate.era == Hash{}) {
    return std::all_of(candidate.founders->begin(), candidate.founders->end(),
                       [&](const auto& member) { return first_format.is_active(member.first); });
  }
  return active_.count(candidate.author()) > 0 &&
         (is_recovery(candidate) || is_approved_by({candidate.author()}));
}

void Board::follow(const Hash& founding) {
  const auto found = index_.find(founding);
  require(found != index_.end() && decisions_[found->second].is(Subject::kFounding),
          COFFER_DAMAGED);
  founding_ = found->second;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    Entry& entry = decisions_[i];
    entry.live = entry.next_era() == founding || decisions_[founding_].knows(i);
    entry.stands = false;
  }
  judge_boards();
  judge_members();
  judge_roles();
}

const Board::Entry& Board::upgrade() const {
  const Entry* entry = &founding();
  while (entry->era != Hash{}) {
    entry = &decisions_[index_.at(entry->era)];
  }
  return *entry;
}

std::set<Hash> Board::voters(const Entry& entry) const {
  const auto own = index_.find(entry.id());
  const auto was_unaware = [&](const auto& revocation) {
    const Entry& by = decisions_[revocation.second];
    return by.live && &by != &entry && (own == index_.end() || !by.knows(own->second));
  };
  std::set<Hash> found;
  for (const Hash& signer : entry.signers) {
    const auto revoking = revocations_.equal_range(signer);
    if (std::none_of(revoking.first, revoking.second, was_unaware)) {
      found.insert(signer);
    }
  }
  return found;
}

void Board::judge_boards() {
  std::vector<size_t> standing;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    Entry& entry = decisions_[i];
    entry.footed =
        entry.live && (entry.is(Subject::kFounding) ||
                       (std::all_of(entry.boards.begin(), entry.boards.end(),
                                    [&](size_t board) { return decisions_[board].footed; }) &&
                        (!entry.is(Subject::kBoard) || meets(entry.boards, voters(entry)))));
    if (entry.footed && entry.body.sets_board()) {
      entry.stands = true;
      standing.push_back(i);
    }
  }
  boards_ = newest(standing);
}

// Nobody gets round a board by choosing parents from before it.
bool Board::would_stand(size_t index, const std::set<Hash>& voters) const {
  const Entry& entry = decisions_[index];
  return entry.footed && meets(entry.boards, voters) &&
         std::all_of(all_boards_.begin(), all_boards_.end(), [&](size_t board) {
           const Entry& other = decisions_[board];
           return !other.stands || entry.knows(board) || other.knows(index) ||
                  other.body.policy.is_met_by(voters);
         });
}

void Board::judge_members() {
  active_ = *founding().founders;
  // The recovery keys are the board's to choose, so what they have done is judged last.
  for (const bool by_recovery : {false, true}) {
    for (size_t i = 0; i < decisions_.size(); ++i) {
      Entry& entry = decisions_[i];
      if (!entry.live || entry.body.sets_board() || is_recovery(entry) != by_recovery) {
        continue;
      }
      entry.stands =
          by_recovery ? voters(entry).count(entry.author()) > 0 && active_.count(entry.author()) > 0
                      : entry.is(Subject::kRevocation) || would_stand(i, voters(entry));
      if (entry.stands && !entry.body.common.added.empty()) {
        const Member& member = entry.body.common.added.front().member;
        active_.emplace(member.id(), member);
      }
    }
  }
  // A revocation that has had its votes holds for good: no later record may hand keys back.
  for (const auto& [member, revocation] : revocations_) {
    if (decisions_[revocation].live) {
      active_.erase(member);
    }
  }
}

void Board::judge_roles() {
  std::map<Hash, std::vector<size_t>> roles;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    if (decisions_[i].stands && decisions_[i].body.access != Access::kNone) {
      roles[decisions_[i].body.member].push_back(i);
    }
  }
  readers_.clear();
  for (const auto& [member, changes] : roles) {
    for (const size_t change : newest(changes)) {
      if (decisions_[change].body.access == Access::kReader) {
        readers_.insert(member);
      }
    }
  }
}

bool Board::may_write(const Hash& member) const {
  return active_.count(member) > 0 && readers_.count(member) == 0;
}

bool Board::is_seated(const Hash& member) const {
  return active_.count(member) > 0 &&
         std::any_of(boards_.begin(), boards_.end(), [&](size_t board) {
           return decisions_[board].body.policy.seats.count(member) > 0;
         });
}

bool Board::is_approved_by(const std::set<Hash>& voters) const { return meets(boards_, voters); }

bool Board::is_approved(const Record& record) const {
  std::set<Hash> signers;
  for (const auto& [id, member] : active_) {
    if (record.signed_by(member)) {
      if (member.role == Role::kRecovery) {
        return true;
      }
      signers.insert(id);
    }
  }
  return is_approved_by(signers);
}

std::vector<size_t> Board::settings() const {
  std::map<Bytes, std::vector<size_t>> by_name;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    if (decisions_[i].stands && decisions_[i].is(Subject::kSetting)) {
      by_name[decisions_[i].body.setting_name].push_back(i);
    }
  }
  std::vector<size_t> found;
  for (const auto& named : by_name) {
    const std::vector<size_t> values = newest(named.second);
    found.insert(found.end(), values.begin(), values.end());
  }
  std::sort(found.begin(), found.end(),
            [&](size_t a, size_t b) { return decisions_[a].id() < decisions_[b].id(); });
  return found;
}

bool Board::is_open(const Entry& entry) const {
  const auto is_on_its_board = [&](size_t board) {
    return std::count(entry.boards.begin(), entry.boards.end(), board) > 0;
  };
  if (entry.stands || entry.era != founding().id() || entry.is(Subject::kFounding) ||
      !may_write(entry.author()) || entry.boards.size() != boards_.size() ||
      !std::all_of(boards_.begin(), boards_.end(), is_on_its_board)) {
    return false;
  }
  const BoardBody& body = entry.body;
  const auto is_active = [&](const Hash& member) { return active_.count(member) > 0; };
  for (size_t i = 0; i < decisions_.size(); ++i) {
    const Entry& other = decisions_[i];
    // A board would topple what it did not know of, and the rest would cross what they change.
    const bool crosses =
        entry.is(Subject::kBoard) ||
        (entry.is(Subject::kRecoveryKey) && other.is(Subject::kRecoveryKey)) ||
        (entry.is(Subject::kSetting) && other.body.setting_name == body.setting_name) ||
        (body.access != Access::kNone && other.body.member == body.member);
    if (other.stands && other.footed && !entry.knows(i) && crosses) {
      return false;
    }
  }
  if (entry.is(Subject::kEnrolment)) {
    return !is_active(body.member) && revocations_.count(body.member) == 0;
  }
  return entry.is(Subject::kRevocation) ? is_active(*body.common.revoked.begin())
                                        : !entry.is(Subject::kRole) || is_active(body.member);
}

std::vector<size_t> Board::undone_by(const Entry& revocation) const {
  std::vector<size_t> found;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    const Entry& entry = decisions_[i];
    if (!entry.stands || revocation.knows(i) || entry.is(Subject::kRevocation)) {
      continue;
    }
    std::set<Hash> left = voters(entry);
    size_t lost = 0;
    for (const Hash& member : revocation.body.common.revoked) {
      lost += left.erase(member);
    }
    if (lost > 0 && (is_recovery(entry) || !would_stand(i, left))) {
      found.push_back(i);
    }
  }
  return found;
}

bool Board::is_up_to_date(const Entry& entry) const {
  for (size_t i = 0; i < decisions_.size(); ++i) {
    const Entry& other = decisions_[i];
    if (other.live && (other.body.sets_board() || !other.body.common.revoked.empty()) &&
        !entry.knows(i)) {
      return false;
    }
  }
  return entry.era == founding().id();
}

std::set<Hash> Board::heads(Subject subject) const {
  // Keys must not reach a device that lacks a revocation, and a founding drops what it leaves out.
  const bool all = subject == Subject::kKeys || subject == Subject::kFounding;
  std::vector<size_t> candidates;
  for (size_t i = 0; i < decisions_.size(); ++i) {
    const Entry& entry = decisions_[i];
    if (entry.next_era() == founding().id() && (all || (entry.footed && entry.stands))) {
      candidates.push_back(i);
    }
  }
  std::set<Hash> ids;
  for (const size_t head : newest(candidates)) {
    ids.insert(decisions_[head].id());
  }
  return ids;
}

}  // namespace coffer
