// The native half of coffer.sgx.Native: checks Java's arguments and makes the ECALLs.
#include <algorithm>
#include <array>

#include "jni_support.h"

namespace {

using namespace coffer::host;

// Reads a coffer.sgx.Native.Factors and stretches its password, which never returns to Java.
Wiped<coffer_factors> stretched(JNIEnv* env, jobject source) {
  require(source != nullptr);
  jclass type = env->GetObjectClass(source);
  const auto bytes = [&](const char* name) {
    jfieldID field = allocated(env->GetFieldID(type, name, "[B"));
    return copy_in(env, static_cast<jbyteArray>(env->GetObjectField(source, field)));
  };
  const auto number = [&](const char* name) {
    jfieldID field = allocated(env->GetFieldID(type, name, "I"));
    return static_cast<uint32_t>(env->GetIntField(source, field));
  };
  Wiped<coffer_factors> result(1);
  coffer_factors& factors = *result.data();
  const Wiped<uint8_t> device = bytes("device");
  require(device.size() <= sizeof factors.device.bytes);
  factors.device.size = static_cast<uint32_t>(device.size());
  std::copy_n(device.data(), device.size(), factors.device.bytes);
  check(coffer::host::stretch(bytes("password"), bytes("salt"),
                              {number("memoryKib"), number("passes"), number("lanes")},
                              factors.stretched_password));
  return result;
}

coffer_note note_of(JNIEnv* env, jbyteArray name, jlong time) {
  coffer_note note{static_cast<uint64_t>(time), static_cast<uint32_t>(length(env, name)), {}};
  require(note.name_size <= sizeof note.name);
  copy_in(env, name, note.name, note.name_size);
  return note;
}

// The vault's id, the member's id, the slot's keys and the record, one after the other.
jbyteArray hand_over(JNIEnv* env, const coffer_enrolment& made) {
  std::vector<uint8_t> all(std::begin(made.vault_id), std::end(made.vault_id));
  all.insert(all.end(), std::begin(made.member_id), std::end(made.member_id));
  all.insert(all.end(), std::begin(made.slot_keys), std::end(made.slot_keys));
  all.insert(all.end(), made.record.bytes, made.record.bytes + made.record.size);
  return new_array(env, all.data(), all.size());
}

uint8_t* region(JNIEnv* env, jobject buffer, jint offset, jint size) {
  require(buffer != nullptr && offset >= 0 && size >= 0);
  auto* base = static_cast<uint8_t*>(env->GetDirectBufferAddress(buffer));
  require(base != nullptr && jlong{offset} + size <= env->GetDirectBufferCapacity(buffer));
  return base + offset;
}

}  // namespace

NATIVE(jcharArray, compose)(JNIEnv* env, jclass /*type*/, jcharArray text) {
  return guarded(env, [&] {
    Wiped<uint16_t> chars(length(env, text));
    env->GetCharArrayRegion(text, 0, static_cast<jsize>(chars.size()), chars.data());
    const Wiped<uint16_t> composed = coffer::host::compose(chars);
    const auto size = static_cast<jsize>(composed.size());
    jcharArray result = allocated(env->NewCharArray(size));
    env->SetCharArrayRegion(result, 0, size, composed.data());
    return result;
  });
}

NATIVE(jbyteArray, newDevice)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, [&] {
    Wiped<coffer_device> device(1);
    check(ecall_new_device(device.data()));
    return new_array(env, device.data()->bytes, device.data()->size);
  });
}

NATIVE(jbyteArray, create)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time,
 jbyteArray recovery_key) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    Wiped<coffer_enrolment> enrolment(1);
    Wiped<uint8_t> key(COFFER_KEY_SIZE);
    check(ecall_create(stretched(env, factors).data(), &note, enrolment.data(), key.data()));
    copy_out(env, key.data(), key.size(), recovery_key);
    return hand_over(env, *enrolment.data());
  });
}

NATIVE(jbyteArray, recover)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time,
 jbyteArray recovery_key, jbyteArray roster) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    Wiped<coffer_enrolment> enrolment(1);
    const Wiped<uint8_t> records = copy_in(env, roster);
    check(ecall_recover(stretched(env, factors).data(), &note,
                        copy_in(env, recovery_key, COFFER_KEY_SIZE).data(), records.data(),
                        records.size(), enrolment.data()));
    return hand_over(env, *enrolment.data());
  });
}

NATIVE(jbyteArray, request)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time, jbyteArray vault_id) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    Wiped<coffer_enrolment> enrolment(1);
    check(ecall_request(stretched(env, factors).data(), &note,
                        copy_in(env, vault_id, COFFER_ID_SIZE).data(), enrolment.data()));
    return hand_over(env, *enrolment.data());
  });
}

NATIVE(jbyteArray, amend)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray slot_keys, jbyteArray roster,
 jbyte change, jbyteArray subject, jlong time, jbyteArray recovery_key) {
  return guarded(env, [&] {
    const Wiped<uint8_t> records = copy_in(env, roster);
    const Wiped<uint8_t> about = copy_in(env, subject);
    Wiped<coffer_record> record(1);
    Wiped<uint8_t> key(COFFER_KEY_SIZE);
    check(ecall_amend(stretched(env, factors).data(),
                      copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(), records.data(),
                      records.size(), static_cast<uint8_t>(change), about.data(), about.size(),
                      static_cast<uint64_t>(time), record.data(), key.data()));
    copy_out(env, key.data(), key.size(), recovery_key);
    return new_array(env, record.data()->bytes, record.data()->size);
  });
}

NATIVE(jbyteArray, resealSlot)
(JNIEnv* env, jclass /*type*/, jobject old_factors, jbyteArray slot_keys, jobject new_factors) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_SLOT_KEYS_SIZE> resealed{};
    check(ecall_reseal_slot(stretched(env, old_factors).data(),
                            copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(),
                            stretched(env, new_factors).data(), resealed.data()));
    return new_array(env, resealed.data(), resealed.size());
  });
}

NATIVE(jlong, unlock)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray slot_keys, jbyteArray roster,
 jbyteArray name_key) {
  return guarded(env, [&] {
    Wiped<uint8_t> key(COFFER_NAME_KEY_SIZE);
    require(length(env, name_key) == key.size());
    const Wiped<uint8_t> records = copy_in(env, roster);
    uint64_t session = 0;
    check(ecall_unlock(stretched(env, factors).data(),
                       copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(), records.data(),
                       records.size(), &session, key.data()));
    copy_out(env, key.data(), key.size(), name_key);
    return static_cast<jlong>(session);
  });
}

NATIVE(jbyteArray, update)
(JNIEnv* env, jclass /*type*/, jlong session, jbyteArray roster, jlong time) {
  return guarded(env, [&] {
    const Wiped<uint8_t> records = copy_in(env, roster);
    Wiped<coffer_epochs> result(1);
    check(ecall_update(static_cast<uint64_t>(session), records.data(), records.size(),
                       static_cast<uint64_t>(time), result.data()));
    const coffer_epochs& epochs = *result.data();
    std::vector<uint8_t> all{static_cast<uint8_t>(epochs.count)};
    all.insert(all.end(), epochs.current,
               epochs.current + size_t{epochs.count} * COFFER_EPOCH_SIZE);
    all.insert(all.end(), epochs.proposal.bytes, epochs.proposal.bytes + epochs.proposal.size);
    return new_array(env, all.data(), all.size());
  });
}

NATIVE(void, lock)(JNIEnv* env, jclass /*type*/, jlong session) {
  guarded(env, [&] { check(ecall_lock(static_cast<uint64_t>(session))); });
}

NATIVE(jbyteArray, newHeader)(JNIEnv* env, jclass /*type*/, jlong session, jbyte kind) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_HEADER_SIZE> header{};
    check(ecall_new_header(static_cast<uint64_t>(session), static_cast<uint8_t>(kind),
                           header.data()));
    return new_array(env, header.data(), header.size());
  });
}

NATIVE(void, transform)
(JNIEnv* env, jclass /*type*/, jboolean seal, jlong session, jbyteArray header, jlong first_block,
 jobject input, jint input_offset, jint input_size, jobject output, jint output_offset,
 jint output_size) {
  guarded(env, [&] {
    std::array<uint8_t, COFFER_HEADER_SIZE> copy{};
    copy_in(env, header, copy.data(), copy.size());
    require(first_block >= 0);
    const auto ecall = seal == JNI_TRUE ? ecall_seal : ecall_open;
    check(ecall(static_cast<uint64_t>(session), copy.data(), static_cast<uint64_t>(first_block),
                region(env, input, input_offset, input_size), static_cast<size_t>(input_size),
                region(env, output, output_offset, output_size), static_cast<size_t>(output_size)));
  });
}
