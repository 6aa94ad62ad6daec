// A library that Coffer can run without. It stays loaded for good.
#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>

#include "problem.h"

namespace coffer::host {

class SharedLibrary {
 public:
  SharedLibrary(const std::string& name, Words advice)
      : advice_(std::move(advice)), handle_(found(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))) {}

  void* symbol(const char* name) const { return found(dlsym(handle_, name)); }

 private:
  void* found(void* address) const {
    if (address == nullptr) {
      const char* reason = dlerror();
      throw Problem{Problem::kUnusable, say("library.missing", reason != nullptr ? reason : ""),
                    advice_};
    }
    return address;
  }

  Words advice_;
  void* handle_;
};

// Declares a field with a function's name and type, and fills it from `library`.
#define COFFER_IMPORT(library, function) \
  decltype(&::function) function =       \
      reinterpret_cast<decltype(&::function)>(library.symbol(#function))

}  // namespace coffer::host
