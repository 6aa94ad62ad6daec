// Bounds-checked views of bytes, and the one way that the enclave fails.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "coffer/ecalls.h"

namespace coffer {

// Thrown anywhere inside the enclave; becomes the ECALL's result.
struct Failure {
  coffer_status status;
};

inline void require(bool condition, coffer_status otherwise) {
  if (!condition) {
    throw Failure{otherwise};
  }
}

// Returns COFFER_DAMAGED or COFFER_TOO_NEW if `call` fails so. No other failure is the input's.
template <typename Call>
coffer_status attempt(Call call) {
  try {
    call();
    return COFFER_OK;
  } catch (const Failure& failure) {
    require(failure.status == COFFER_DAMAGED || failure.status == COFFER_TOO_NEW, failure.status);
    return failure.status;
  }
}

using Bytes = std::vector<uint8_t>;

template <size_t N>
using Fixed = std::array<uint8_t, N>;

class View {
 public:
  View() = default;
  View(const uint8_t* data, size_t size) : data_(data), size_(size) {}
  template <typename Container>
  View(const Container& bytes) : data_(bytes.data()), size_(bytes.size()) {}

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const uint8_t* begin() const { return data_; }
  const uint8_t* end() const { return data_ + size_; }

  // Removes the first bytes from this view and returns them.
  View take(size_t count) {
    require(count <= size_, COFFER_DAMAGED);
    const View taken(data_, count);
    data_ += count;
    size_ -= count;
    return taken;
  }

  template <size_t N>
  Fixed<N> take() {
    Fixed<N> copy{};
    std::copy_n(take(N).data(), N, copy.data());
    return copy;
  }

  size_t take_number(size_t width) {
    size_t value = 0;
    for (const uint8_t byte : take(width)) {
      value = value << 8U | byte;
    }
    return value;
  }

 private:
  const uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

// A string literal's characters, without the terminator.
template <size_t N>
View text(const char (&literal)[N]) {
  return {reinterpret_cast<const uint8_t*>(literal), N - 1};
}

template <size_t N>
Fixed<N> big_endian(uint64_t value) {
  Fixed<N> bytes{};
  for (size_t i = N; i-- > 0; value >>= 8U) {
    bytes[i] = static_cast<uint8_t>(value);
  }
  return bytes;
}

// For public bytes only: the result is not wiped.
inline Bytes join(std::initializer_list<View> parts) {
  Bytes joined;
  for (const View part : parts) {
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

inline bool same(View a, View b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

}  // namespace coffer
