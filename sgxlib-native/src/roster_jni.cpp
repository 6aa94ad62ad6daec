// Reads rosters and requests for display, with the enclave's own rules but outside it: they are
// public, and no key is involved.
#include "jni_support.h"
#include "roster.h"

namespace {

using coffer::big_endian;
using coffer::Bytes;
using coffer::View;
namespace host = coffer::host;

void put(Bytes& out, std::initializer_list<View> parts) {
  for (const View part : parts) {
    out.insert(out.end(), part.begin(), part.end());
  }
}

// Its id, its role, and its name after its length.
void put(Bytes& out, const coffer::Entrant& entrant) {
  put(out, {entrant.member.id(), big_endian<1>(static_cast<uint8_t>(entrant.member.role)),
            big_endian<1>(entrant.name.size()), entrant.name});
}

template <typename Ids>
void put_all(Bytes& out, const Ids& ids) {
  put(out, {big_endian<4>(ids.size())});
  for (const auto& id : ids) {
    put(out, {id});
  }
}

// Each entry: the hash of its file, its id, its author, its time and whether it stands; then a
// count and a list each of the members that it adds (with whether they are active, and their
// signing keys), the ids that it revokes, the segments that it pins, its parents and its epochs.
Bytes describe(const coffer::Hash& vault_id, View bytes) {
  const std::vector<coffer::Record> records = coffer::Roster::decode_all(bytes, bytes.size());
  const coffer::Roster roster(vault_id, records);
  Bytes out;
  for (const coffer::Roster::Entry& entry : roster.entries()) {
    const coffer::Body& body = entry.body;
    put(out, {coffer::platform::sha256(records[entry.position].encode()), entry.id, body.author,
              big_endian<8>(body.time), big_endian<1>(entry.stands ? 1 : 0),
              big_endian<4>(body.added.size())});
    for (const coffer::Entrant& entrant : body.added) {
      put(out, entrant);
      out.push_back(roster.is_active(entrant.member.id()) ? 1 : 0);
      put(out, {entrant.member.signing});
    }
    put_all(out, body.revoked);
    put_all(out, body.pinned);
    put_all(out, body.parents);
    put_all(out, body.keys.epochs);
  }
  return out;
}

// Its id, the vault's id, its time, and the device.
Bytes describe(View bytes) {
  const auto record = coffer::Record::decode(bytes, coffer::RecordKind::kRequest);
  const auto request = coffer::Request::verify(record);
  Bytes out;
  put(out, {record.id(), request.vault_id, big_endian<8>(request.time)});
  put(out, request.device);
  return out;
}

}  // namespace

NATIVE(jbyteArray, readRoster)
(JNIEnv* env, jclass /*type*/, jbyteArray vault_id, jbyteArray roster) {
  return host::guarded(env, [&] {
    return host::new_array(
        env, describe(host::copy_in<COFFER_ID_SIZE>(env, vault_id), host::copy_in(env, roster)));
  });
}

NATIVE(jbyteArray, readRequest)(JNIEnv* env, jclass /*type*/, jbyteArray request) {
  return host::guarded(env,
                       [&] { return host::new_array(env, describe(host::copy_in(env, request))); });
}
