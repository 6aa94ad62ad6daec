// A vault made and unlocked through the ECALLs alone, as the host does it.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "bytes.h"

namespace coffer::test {

constexpr coffer_note kNote{};

inline Bytes bytes_of(const coffer_record& record) {
  return {record.bytes, record.bytes + record.size};
}

struct Device {
  explicit Device(uint8_t password) {
    EXPECT_EQ(ecall_new_device(&factors.device), COFFER_OK);
    std::fill_n(factors.stretched_password, COFFER_KEY_SIZE, password);
  }

  Bytes record() const { return bytes_of(enrolment->record); }

  coffer_status unlock(const Bytes& roster) {
    return ecall_unlock(&factors, enrolment->slot_keys, roster.data(), roster.size(), &session,
                        name_key.data());
  }

  coffer_factors factors{};
  std::unique_ptr<coffer_enrolment> enrolment = std::make_unique<coffer_enrolment>();
  uint64_t session = 0;
  Fixed<COFFER_NAME_KEY_SIZE> name_key{};
};

inline Bytes roster_of(const std::vector<Bytes>& records) {
  Bytes roster;
  for (const Bytes& record : records) {
    roster = join({roster, big_endian<4>(record.size()), record});
  }
  return roster;
}

class Unlocked : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(ecall_create(&device.factors, &kNote, device.enrolment.get(), recovery_key.data()),
              COFFER_OK);
    roster = roster_of({device.record()});
    ASSERT_EQ(device.unlock(roster), COFFER_OK);
    ASSERT_EQ(ecall_new_header(device.session, COFFER_KIND_FILE, header.data()), COFFER_OK);
  }

  coffer_status recover(Device& onto, const Bytes& records) const {
    return ecall_recover(&onto.factors, &kNote, recovery_key.data(), records.data(), records.size(),
                         onto.enrolment.get());
  }

  Device device{1};
  Fixed<COFFER_KEY_SIZE> recovery_key{};
  Bytes roster;
  Fixed<COFFER_HEADER_SIZE> header{};
};

}  // namespace coffer::test
