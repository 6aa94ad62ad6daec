#include "keyring.h"

#include <utility>

namespace coffer {
namespace {

constexpr size_t kMarkerSize = 4;

// Whoever can open a parcel learns from its nonce which record it belongs in. Otherwise a revoked
// member could hand a later key, in a record of its own, to a device that has not heard of the
// revocation and would pass that key back. A field could be left out of the copy; the nonce cannot.
Nonce bound_nonce(const Key& key, const Hash& origin) {
  const Key marker = platform::hkdf_sha256(key, {}, text("coffer/1 keyring marker"));
  const Key binding =
      platform::hkdf_sha256(key, {}, join({text("coffer/1 keyring binding"), origin}));
  Nonce nonce{};
  std::copy_n(marker.data(), kMarkerSize, nonce.data());
  std::copy_n(binding.data(), kNonceSize - kMarkerSize, nonce.data() + kMarkerSize);
  return nonce;
}

// The first release drew a random nonce, which has no marker and fits any record.
bool belongs(View box, const Key& key, const Hash& origin) {
  const Nonce found = box.take<kNonceSize>();
  const Nonce bound = bound_nonce(key, origin);
  return found == bound || !same({found.data(), kMarkerSize}, {bound.data(), kMarkerSize});
}

Key wrapping_key(const Key& shared, const PublicKey& ephemeral, const PublicKey& recipient) {
  return platform::hkdf_sha256(shared, {},
                               join({text("coffer/1 keyring wrap"), ephemeral, recipient}));
}

// It follows from the record key alone, so whoever has that can check another member's wrap.
// Each wrapping key seals one message, and so needs no nonce.
Bytes wrap(const Key& key, const Member& recipient) {
  const KeyPair ephemeral(key, join({text("coffer/2 ephemeral key"), recipient.id()}));
  const Key shared = platform::p256_agree(ephemeral.private_key, recipient.agreement);
  const Key wrapping = wrapping_key(shared, ephemeral.public_key, recipient.agreement);
  return join({ephemeral.public_key, seal_box(wrapping, Nonce{}, key)});
}

Key unwrap(View wrapped, const Identity& recipient) {
  require(wrapped.size() == kPublicKeySize + kBoxOverhead + COFFER_KEY_SIZE, COFFER_DAMAGED);
  const PublicKey ephemeral = wrapped.take<kPublicKeySize>();
  const Key shared = platform::p256_agree(recipient.agreement.private_key, ephemeral);
  const Key key = wrapping_key(shared, ephemeral, recipient.agreement.public_key);
  return Key(open_box(key, wrapped, COFFER_DAMAGED));
}

}  // namespace

Keyring::Keyring(SecretBytes keys) : keys_(std::move(keys)) {
  require(keys_.size() > COFFER_NAME_KEY_SIZE && keys_.size() % COFFER_KEY_SIZE == 0,
          COFFER_DAMAGED);
  const size_t count = (keys_.size() - COFFER_NAME_KEY_SIZE) / COFFER_KEY_SIZE;
  for (size_t i = 0; i < count; ++i) {
    const Key commitment = platform::hkdf_sha256(content_key_at(i), {}, text("coffer/1 epoch"));
    epochs_.push_back(View(commitment).take<kEpochSize>());
  }
}

Keyring Keyring::generate() {
  SecretBytes keys(COFFER_NAME_KEY_SIZE + COFFER_KEY_SIZE);
  platform::random(keys.data(), keys.size());
  return Keyring(std::move(keys));
}

Keyring Keyring::unpack(const Parcel& parcel, const Hash& origin, const Identity& recipient) {
  const auto wrapped = parcel.wraps.find(recipient.member().id());
  require(wrapped != parcel.wraps.end(), COFFER_DAMAGED);
  const Key key = unwrap(wrapped->second, recipient);
  require(belongs(parcel.box, key, origin), COFFER_DAMAGED);
  Keyring keyring(open_box(key, parcel.box, COFFER_DAMAGED));
  require(std::equal(parcel.epochs.begin(), parcel.epochs.end(), keyring.epochs_.begin(),
                     keyring.epochs_.end()),
          COFFER_DAMAGED);
  return keyring;
}

Parcel Keyring::pack(const Hash& origin, const std::vector<Member>& recipients) const {
  const Key key = random_key();
  Parcel parcel{
      {epochs_.begin(), epochs_.end()}, seal_box(key, bound_nonce(key, origin), keys_), {}};
  for (const Member& recipient : recipients) {
    parcel.wraps.emplace(recipient.id(), wrap(key, recipient));
  }
  return parcel;
}

bool Keyring::reaches(const Parcel& parcel, const Hash& origin, const Identity& checker,
                      const std::vector<Member>& members) const {
  const auto has_wrap = [&](const Member& member) { return parcel.wraps.count(member.id()) > 0; };
  return std::all_of(members.begin(), members.end(), has_wrap) &&
         attempt([&] {
           require(unpack(parcel, origin, checker).name_key_commitment() == name_key_commitment(),
                   COFFER_DAMAGED);
           const Key key = unwrap(parcel.wraps.at(checker.member().id()), checker);
           for (const Member& member : members) {
             require(parcel.wraps.at(member.id()) == wrap(key, member), COFFER_DAMAGED);
           }
         }) == COFFER_OK;
}

Keyring Keyring::with(const Keyring& other) const {
  std::map<Epoch, View> all;
  for (const Keyring* keyring : {this, &other}) {
    for (size_t i = 0; i < keyring->epochs_.size(); ++i) {
      all.emplace(keyring->epochs_[i], keyring->content_key_at(i));
    }
  }
  SecretBytes keys(COFFER_NAME_KEY_SIZE + all.size() * COFFER_KEY_SIZE);
  uint8_t* next = std::copy_n(keys_.data(), COFFER_NAME_KEY_SIZE, keys.data());
  for (const auto& entry : all) {
    next = std::copy(entry.second.begin(), entry.second.end(), next);
  }
  return Keyring(std::move(keys));
}

Hash Keyring::name_key_commitment() const {
  const Key commitment = platform::hkdf_sha256(name_key(), {}, text("coffer/1 name key"));
  return View(commitment).take<kHashSize>();
}

View Keyring::content_key(const Epoch& epoch) const {
  const auto found = std::find(epochs_.begin(), epochs_.end(), epoch);
  require(found != epochs_.end(), COFFER_UNKNOWN_EPOCH);
  return content_key_at(static_cast<size_t>(found - epochs_.begin()));
}

View Keyring::content_key_at(size_t index) const {
  return {keys_.data() + COFFER_NAME_KEY_SIZE + index * COFFER_KEY_SIZE, COFFER_KEY_SIZE};
}

}  // namespace coffer
