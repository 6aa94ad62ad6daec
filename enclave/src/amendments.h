// Writes the roster records of format 1.
#pragma once

#include "roster.h"

namespace coffer {

// Makes a vault's keys, and gives them to its recovery key and its first device.
Record first_record(const Identity& recovery, const Entrant& device, uint64_t time);

// The next record of a roster. Whatever else it does, it gives all of its author's keys to everyone
// who is a member after it, with a new epoch if none of those would be fit to write under.
class Amendment {
 public:
  // Fails as COFFER_REVOKED if the author is no longer a member. Keeps both references.
  Amendment(const Roster& roster, const Identity& author, uint64_t time);

  Record add(const Entrant& device) const;
  // `pinned` names the segments of its journal that still count.
  Record revoke(const Hash& device, std::set<Hash> pinned = {}) const;
  Record replace_recovery_key(const Identity& recovery) const;
  // These two change nobody's membership.
  Record set_witness(View setting) const;
  Record settle() const { return sign({}); }

 private:
  Record sign(Body body) const;

  const Roster& roster_;
  const Identity& author_;
  uint64_t time_;
};

}  // namespace coffer
