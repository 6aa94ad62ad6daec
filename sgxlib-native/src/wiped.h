// A buffer of fixed size in key memory, wiped when it goes out of scope.
#pragma once

#include <memory>
#include <new>

#include "coffer/key_memory.h"

namespace coffer::host {

template <typename T>
class Wiped {
 public:
  explicit Wiped(size_t size)
      : values_(static_cast<T*>(key_memory::allocate(size * sizeof(T)))), size_(size) {
    if (values_ == nullptr) {
      throw std::bad_alloc();
    }
  }

  T* data() { return values_.get(); }
  const T* data() const { return values_.get(); }
  size_t size() const { return size_; }

 private:
  struct Release {
    void operator()(T* values) const { key_memory::release(values); }
  };

  std::unique_ptr<T, Release> values_;
  size_t size_;
};

}  // namespace coffer::host
