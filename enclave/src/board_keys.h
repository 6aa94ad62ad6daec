// Which keys are fit to write under in a vault with a board, and who still lacks one.
#pragma once

#include "board.h"

namespace coffer {

struct BoardKeys {
  // As this member finds them, who holds `keyring`. It takes no other member's word for a wrap.
  BoardKeys(const Board& board, const Identity& identity, const Keyring& keyring);

  // Whether the vault needs no key record from this member.
  bool is_settled() const { return all_shared && !current.empty(); }

  std::set<Epoch> unspoiled;  // meant for writing, and known to no member that is out
  std::set<Epoch> current;    // those of them that every active member can open
  bool all_shared = false;    // every active member can open all of the keyring
};

}  // namespace coffer
