// The native half of coffer.sgx.Native: checks Java's arguments and makes the ECALLs.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "bytes.h"
#include "jni_support.h"
#include "password.h"
#include "protection.h"

namespace {

using namespace coffer::host;

// Which enclave each session is in.
class Homes {
 public:
  void add(uint64_t session, const Ecalls& enclave) {
    const std::lock_guard<std::mutex> lock(mutex_);
    enclaves_[session] = &enclave;
  }

  void remove(uint64_t session) {
    const std::lock_guard<std::mutex> lock(mutex_);
    enclaves_.erase(session);
  }

  // Whether a session exists is for an enclave to say, so an unknown one goes to the library.
  const Ecalls& of(jlong session) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = enclaves_.find(static_cast<uint64_t>(session));
    return found != enclaves_.end() ? *found->second : library_enclave();
  }

 private:
  std::mutex mutex_;  // guards enclaves_
  std::map<uint64_t, const Ecalls*> enclaves_;
};

Homes& homes() {
  static auto* const all = new Homes;  // Never destroyed: threads may outlive the exit.
  return *all;
}

// A coffer.sgx.Native.Factors, with its device secret fetched and its password stretched. Neither
// result returns to Java.
class Factors {
 public:
  Factors(JNIEnv* env, jobject source) {
    require(source != nullptr);
    jclass type = env->GetObjectClass(source);
    const auto field = [&](const char* name, const char* signature) {
      return allocated(env->GetFieldID(type, name, signature));
    };
    const auto bytes = [&](const char* name) {
      return copy_in(env, static_cast<jbyteArray>(env->GetObjectField(source, field(name, "[B"))));
    };
    const auto number = [&](const char* name) {
      return static_cast<uint32_t>(env->GetIntField(source, field(name, "I")));
    };
    const auto protection = static_cast<Protection>(number("protection"));
    enclave_ = &enclave_of(protection);
    jobject password = env->GetObjectField(source, field("password", "Ljava/nio/ByteBuffer;"));
    check(stretch(copy_direct<uint8_t>(env, password), bytes("salt"),
                  {number("memoryKib"), number("passes"), number("lanes")},
                  factors_.data()->stretched_password));
    fetch_device(protection, bytes("device"), *factors_.data());
    jobject witness =
        env->GetObjectField(source, field("witness", "Ljava/util/function/UnaryOperator;"));
    if (witness != nullptr) {
      fetch_share(env, witness);
    }
  }

  const coffer_factors* get() const { return factors_.data(); }
  const Ecalls& enclave() const { return *enclave_; }

 private:
  // Calls back into Java, so that the password is stretched only once.
  void fetch_share(JNIEnv* env, jobject witness) {
    Wiped<uint8_t> verifier(COFFER_KEY_SIZE);
    check(enclave_->verifier(get(), verifier.data()));
    jmethodID apply = allocated(env->GetMethodID(env->GetObjectClass(witness), "apply",
                                                 "(Ljava/lang/Object;)Ljava/lang/Object;"));
    jobject share = env->CallObjectMethod(witness, apply, new_array(env, verifier));
    require(env->ExceptionCheck() == JNI_FALSE);  // Java's caller then gets that exception.
    copy_in(env, static_cast<jbyteArray>(share), factors_.data()->witness_share, COFFER_KEY_SIZE);
  }

  Wiped<coffer_factors> factors_{1};
  const Ecalls* enclave_;
};

coffer_note note_of(JNIEnv* env, jbyteArray name, jlong time) {
  coffer_note note{static_cast<uint64_t>(time), static_cast<uint32_t>(length(env, name)), {}};
  require(note.name_size <= sizeof note.name);
  copy_in(env, name, note.name, note.name_size);
  return note;
}

// The vault's id, the member's id, the slot's keys and the record, after what `all` holds.
jbyteArray hand_over(JNIEnv* env, const coffer_enrolment& made, std::vector<uint8_t> all = {}) {
  all.insert(all.end(), std::begin(made.vault_id), std::end(made.vault_id));
  all.insert(all.end(), std::begin(made.member_id), std::end(made.member_id));
  all.insert(all.end(), std::begin(made.slot_keys), std::end(made.slot_keys));
  all.insert(all.end(), made.record.bytes, made.record.bytes + made.record.size);
  return new_array(env, all);
}

template <typename Call, typename Signer>
jbyteArray signature_of(JNIEnv* env, const Call& sign, Signer signer, jbyteArray hash) {
  const auto copy = copy_in<COFFER_ID_SIZE>(env, hash);
  std::array<uint8_t, COFFER_SIGNATURE_SIZE> signature{};
  check(sign(signer, copy.data(), signature.data()));
  return new_array(env, signature);
}

}  // namespace

NATIVE(jint, compose)(JNIEnv* env, jclass /*type*/, jobject text, jobject room) {
  return guarded(env, [&] {
    const Wiped<uint16_t> composed = coffer::host::compose(copy_direct<uint16_t>(env, text));
    const auto size = static_cast<jint>(composed.size() * sizeof(uint16_t));
    uint8_t* out = region(env, room, 0, size);
    coffer::key_memory::run([&] { std::memcpy(out, composed.data(), static_cast<size_t>(size)); });
    return size;
  });
}

NATIVE(jint, keyMemory)(JNIEnv* env, jclass /*type*/) {
  return guarded(env, [] { return static_cast<jint>(coffer::key_memory::kind()); });
}

NATIVE(void, probe)(JNIEnv* env, jclass /*type*/, jint protection) {
  guarded(env, [&] { probe(static_cast<Protection>(protection)); });
}

NATIVE(jbyteArray, newDevice)(JNIEnv* env, jclass /*type*/, jint protection) {
  return guarded(env, [&] {
    const std::vector<uint8_t> stored = new_device(static_cast<Protection>(protection));
    return new_array(env, stored);
  });
}

NATIVE(jbyteArray, create)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time,
 jbyteArray recovery_key) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    const auto enrolment = std::make_unique<coffer_enrolment>();
    Wiped<uint8_t> key(COFFER_KEY_SIZE);
    const Factors own(env, factors);
    check(own.enclave().create(own.get(), &note, enrolment.get(), key.data()));
    copy_out(env, key.data(), key.size(), recovery_key);
    return hand_over(env, *enrolment);
  });
}

NATIVE(jbyteArray, recover)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time,
 jbyteArray recovery_key, jbyteArray roster) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    const auto enrolment = std::make_unique<coffer_enrolment>();
    const std::vector<uint8_t> records = copy_in(env, roster);
    const Factors own(env, factors);
    check(own.enclave().recover(own.get(), &note,
                                copy_in(env, recovery_key, COFFER_KEY_SIZE).data(), records.data(),
                                records.size(), enrolment.get()));
    return hand_over(env, *enrolment);
  });
}

NATIVE(jbyteArray, request)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time, jbyteArray vault_id) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    const auto enrolment = std::make_unique<coffer_enrolment>();
    const Factors own(env, factors);
    check(own.enclave().request(own.get(), &note, copy_in(env, vault_id, COFFER_ID_SIZE).data(),
                                enrolment.get()));
    return hand_over(env, *enrolment);
  });
}

NATIVE(jbyteArray, newConfinedDevice)(JNIEnv* env, jclass /*type*/, jint protection) {
  return guarded(env, [&] {
    const auto& call = enclave_of(static_cast<Protection>(protection)).new_confined_device;
    require(call != nullptr);
    coffer_device device{};
    check(call(&device));
    return new_array(env, device.bytes, device.size);
  });
}

NATIVE(jbyteArray, attestedRequest)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray name, jlong time, jbyteArray vault_id) {
  return guarded(env, [&] {
    const coffer_note note = note_of(env, name, time);
    const auto enrolment = std::make_unique<coffer_enrolment>();
    const Factors own(env, factors);
    require(own.enclave().attested_request != nullptr);
    const std::vector<uint8_t> quote = own.enclave().attested_request(
        own.get(), &note, copy_in(env, vault_id, COFFER_ID_SIZE).data(), enrolment.get());
    return hand_over(env, *enrolment, coffer::join({coffer::big_endian<4>(quote.size()), quote}));
  });
}

NATIVE(jbyteArray, amend)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray slot_keys, jbyteArray roster,
 jbyte change, jbyteArray subject, jlong time, jbyteArray recovery_key) {
  return guarded(env, [&] {
    const std::vector<uint8_t> records = copy_in(env, roster);
    const std::vector<uint8_t> about = copy_in(env, subject);
    const auto record = std::make_unique<coffer_record>();
    Wiped<uint8_t> key(COFFER_KEY_SIZE);
    const Factors own(env, factors);
    check(own.enclave().amend(own.get(), copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(),
                              records.data(), records.size(), static_cast<uint8_t>(change),
                              about.data(), about.size(), static_cast<uint64_t>(time), record.get(),
                              key.data()));
    copy_out(env, key.data(), key.size(), recovery_key);
    return new_array(env, record->bytes, record->size);
  });
}

NATIVE(jbyteArray, resealSlot)
(JNIEnv* env, jclass /*type*/, jobject old_factors, jbyteArray slot_keys, jobject new_factors) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_SLOT_KEYS_SIZE> resealed{};
    const Factors from(env, old_factors);
    const Factors to(env, new_factors);
    // An SGX enclave takes the library's device secrets too, but the library cannot take its.
    const Ecalls& enclave = &from.enclave() == &library_enclave() ? to.enclave() : from.enclave();
    check(enclave.reseal_slot(from.get(), copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(),
                              to.get(), resealed.data()));
    // The result replaces a slot that works, so see it open where it will have to.
    std::array<uint8_t, COFFER_SLOT_KEYS_SIZE> unused{};
    check(to.enclave().reseal_slot(to.get(), resealed.data(), to.get(), unused.data()));
    return new_array(env, resealed);
  });
}

NATIVE(jlong, unlock)
(JNIEnv* env, jclass /*type*/, jobject factors, jbyteArray slot_keys, jbyteArray roster,
 jbyteArray name_key) {
  return guarded(env, [&] {
    Wiped<uint8_t> key(COFFER_NAME_KEY_SIZE);
    require(length(env, name_key) == key.size());
    const std::vector<uint8_t> records = copy_in(env, roster);
    uint64_t session = 0;
    const Factors own(env, factors);
    check(own.enclave().unlock(own.get(), copy_in(env, slot_keys, COFFER_SLOT_KEYS_SIZE).data(),
                               records.data(), records.size(), &session, key.data()));
    homes().add(session, own.enclave());
    copy_out(env, key.data(), key.size(), name_key);
    return static_cast<jlong>(session);
  });
}

NATIVE(jbyteArray, update)
(JNIEnv* env, jclass /*type*/, jlong session, jbyteArray roster, jlong time) {
  return guarded(env, [&] {
    const std::vector<uint8_t> records = copy_in(env, roster);
    const auto result = std::make_unique<coffer_epochs>();
    check(homes().of(session).update(static_cast<uint64_t>(session), records.data(), records.size(),
                                     static_cast<uint64_t>(time), result.get()));
    const coffer_epochs& epochs = *result;
    std::vector<uint8_t> all{static_cast<uint8_t>(epochs.count)};
    all.insert(all.end(), epochs.current,
               epochs.current + size_t{epochs.count} * COFFER_EPOCH_SIZE);
    all.insert(all.end(), epochs.proposal.bytes, epochs.proposal.bytes + epochs.proposal.size);
    return new_array(env, all);
  });
}

NATIVE(void, lock)(JNIEnv* env, jclass /*type*/, jlong session) {
  guarded(env, [&] {
    const Ecalls& enclave = homes().of(session);
    homes().remove(static_cast<uint64_t>(session));
    check(enclave.lock(static_cast<uint64_t>(session)));
  });
}

NATIVE(jbyteArray, sign)(JNIEnv* env, jclass /*type*/, jlong session, jbyteArray hash) {
  return guarded(env, [&] {
    return signature_of(env, homes().of(session).sign, static_cast<uint64_t>(session), hash);
  });
}

NATIVE(jbyteArray, signHead)(JNIEnv* env, jclass /*type*/, jlong session, jbyteArray hash) {
  return guarded(env, [&] {
    return signature_of(env, homes().of(session).sign_head, static_cast<uint64_t>(session), hash);
  });
}

// The key has been in ordinary memory, so no hardware would add anything.
NATIVE(jbyteArray, signRecoveryHead)
(JNIEnv* env, jclass /*type*/, jbyteArray recovery_key, jbyteArray hash) {
  return guarded(env, [&] {
    const Wiped<uint8_t> key = copy_in(env, recovery_key, COFFER_KEY_SIZE);
    return signature_of(env, library_enclave().sign_recovery_head, key.data(), hash);
  });
}

NATIVE(jbyteArray, signStatement)(JNIEnv* env, jclass /*type*/, jlong session, jbyteArray text) {
  return guarded(env, [&] {
    const std::vector<uint8_t> copy = copy_in(env, text);
    std::array<uint8_t, COFFER_SIGNATURE_SIZE> signature{};
    check(homes().of(session).sign_statement(static_cast<uint64_t>(session), copy.data(),
                                             copy.size(), signature.data()));
    return new_array(env, signature);
  });
}

NATIVE(jbyteArray, newHeader)(JNIEnv* env, jclass /*type*/, jlong session, jbyte kind) {
  return guarded(env, [&] {
    std::array<uint8_t, COFFER_HEADER_SIZE> header{};
    check(homes().of(session).new_header(static_cast<uint64_t>(session), static_cast<uint8_t>(kind),
                                         header.data()));
    return new_array(env, header);
  });
}

NATIVE(void, transform)
(JNIEnv* env, jclass /*type*/, jboolean seal, jlong session, jbyteArray header, jlong first_block,
 jobject input, jint input_offset, jint input_size, jobject output, jint output_offset,
 jint output_size) {
  guarded(env, [&] {
    const auto copy = copy_in<COFFER_HEADER_SIZE>(env, header);
    require(first_block >= 0);
    const Ecalls& enclave = homes().of(session);
    const auto& ecall = seal == JNI_TRUE ? enclave.seal : enclave.open;
    check(ecall(static_cast<uint64_t>(session), copy.data(), static_cast<uint64_t>(first_block),
                region(env, input, input_offset, input_size), static_cast<size_t>(input_size),
                region(env, output, output_offset, output_size), static_cast<size_t>(output_size)));
  });
}
