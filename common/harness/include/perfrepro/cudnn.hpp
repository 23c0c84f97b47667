#pragma once

/// For cases that call cuDNN directly. PERFREPRO_HAS_CUDNN is 1 where the stack is a CUDA build
/// and cudnn.h was found; put such code under `#if PERFREPRO_HAS_CUDNN`.

#include "perfrepro/repro.hpp"

#if PERFREPRO_HAS_CUDNN

#include <cudnn.h>
#include <dlfcn.h>

/// Calls a function of the cuDNN that LibTorch loaded, and throws if it fails. Linking cuDNN
/// instead would silently bring in the system's copy.
#define PERFREPRO_CUDNN(function, ...)                 \
  ::perfrepro::detail::call_cudnn<decltype(function)>( \
      #function, [] {}, __VA_ARGS__)

namespace perfrepro::detail {

/// The lambda's type gives each call site a look-up of its own, made once and not in every call.
template <class Signature, class CallSite, class... Arguments>
void call_cudnn(const char* name, CallSite /*unused*/, Arguments... arguments) {
  static auto* const function = reinterpret_cast<Signature*>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) Test::skip("this LibTorch has cuDNN built in, out of a repro's reach");
  if (const cudnnStatus_t status = function(arguments...); status != CUDNN_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status));
  }
}

}  // namespace perfrepro::detail

#endif
