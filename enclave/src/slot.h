// The sealed part of a device's slot.
#pragma once

#include "keys.h"

namespace coffer {

struct Slot {
  static Slot open(const coffer_factors& factors, const uint8_t* slot_keys);
  void seal(const coffer_factors& factors, uint8_t* slot_keys) const;

  Hash vault_id;  // pinned, so that no other roster can pass for this vault's
  Key seed;       // of the device's signing and agreement keys
};

Key witness_verifier(const coffer_factors& factors);

}  // namespace coffer
