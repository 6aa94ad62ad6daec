#include "slot.h"

#include <functional>
#include <numeric>

namespace coffer {
namespace {

constexpr size_t kPlainSize = kHashSize + COFFER_KEY_SIZE;
static_assert(kPlainSize + kBoxOverhead == COFFER_SLOT_KEYS_SIZE);

Key derive(const coffer_factors& factors, View purpose) {
  return platform::hkdf_sha256(platform::device_secret(factors.device),
                               View(factors.stretched_password, COFFER_KEY_SIZE), purpose);
}

Key slot_key(const coffer_factors& factors) {
  const Key own = derive(factors, text("coffer/1 slot"));
  const View share(factors.witness_share, COFFER_KEY_SIZE);
  const bool witnessed = std::accumulate(share.begin(), share.end(), 0U, std::bit_or<>()) != 0;
  return witnessed ? platform::hkdf_sha256(own, share, text("coffer/1 witnessed slot")) : own;
}

}  // namespace

Key witness_verifier(const coffer_factors& factors) {
  return derive(factors, text("coffer/1 witness verifier"));
}

Slot Slot::open(const coffer_factors& factors, const uint8_t* slot_keys) {
  const SecretBytes plain =
      open_box(slot_key(factors), View(slot_keys, COFFER_SLOT_KEYS_SIZE), COFFER_WRONG_SECRET);
  View rest = plain;
  const Hash vault_id = rest.take<kHashSize>();
  return {vault_id, Key(rest)};
}

void Slot::seal(const coffer_factors& factors, uint8_t* slot_keys) const {
  Secret<kPlainSize> plain;
  std::copy(seed.begin(), seed.end(), std::copy(vault_id.begin(), vault_id.end(), plain.begin()));
  const Bytes box = seal_box(slot_key(factors), plain);
  std::copy(box.begin(), box.end(), slot_keys);
}

}  // namespace coffer
