// Writes the records of format 2. Only hand_out() wraps a key, and only to the board's members.
#pragma once

#include "board.h"

namespace coffer {

class BoardAct {
 public:
  // Fails as COFFER_REVOKED unless the author is an active writer. Keeps all three references.
  BoardAct(const Roster& roster, const std::vector<Record>& records, const Identity& author,
           uint64_t time);

  // One of coffer_change. A new recovery key is put in `words`.
  Record perform(uint8_t change, View subject, Key& words) const;

  // The first time, this upgrades the vault.
  Record set_board(const Policy& policy) const;
  Record enrol(View request, Access access) const;
  // For the recovery key, which needs neither a request nor votes.
  Record recover(const Entrant& device) const;
  Record revoke(const Hash& device, std::set<Hash> pinned = {}) const;
  Record set_role(const Hash& device, Access access, std::set<Hash> pinned = {}) const;
  Record replace_recovery_key(const Identity& recovery) const;
  Record set(View name, View value) const;
  // The proposal, with the author's signature beside those that it has.
  Record approve(const Record& proposal) const;
  Record reject(const Record& proposal) const;
  // `pinned` names what a member recorded while the vote that shut it out was open.
  Record hand_out(std::set<Hash> pinned = {}) const;

 private:
  const Board& board() const;
  BoardBody start(Subject subject) const;
  Record sign(const BoardBody& body) const;
  Record checked(Record record) const;
  Record open(const Record& proposal) const;

  const Roster& roster_;
  const std::vector<Record>& records_;
  const Identity& author_;
  uint64_t time_;
};

}  // namespace coffer
