#pragma once

#include <dlfcn.h>

#include <string>

#include "support/errors.hpp"

namespace perfrepro {

/// A library opened at run time and never closed. NVIDIA's are reached this way, so that one build
/// works with every CUDA version and with none, and never brings in a copy of its own.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {}

  /// The program itself, with every library that it has loaded.
  static SharedLibrary already_loaded() { return SharedLibrary(dlopen(nullptr, RTLD_LAZY)); }

  [[nodiscard]] bool has(const char* function) const {
    return handle_ != nullptr && dlsym(handle_, function) != nullptr;
  }

  /// The arguments must have exactly the function's parameter types.
  template <class Result = int, class... Arguments>
  Result call(const char* function, Arguments... arguments) const {
    return find<Result(Arguments...)>(function)(arguments...);
  }

  template <class Signature>
  Signature* find(const char* function) const {
    if (!has(function)) throw CannotMeasure(std::string("no loaded library has ") + function);
    return reinterpret_cast<Signature*>(dlsym(handle_, function));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace perfrepro
