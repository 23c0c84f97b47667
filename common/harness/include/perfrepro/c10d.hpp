#pragma once

/// c10d's stores and back ends. Needs LibTorch 2.1. PERFREPRO_HAS_NCCL is 1 where the stack is a
/// CUDA build whose NCCL and CUDA headers compile.

#include "perfrepro/repro.hpp"

#define USE_C10D_GLOO
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#if PERFREPRO_HAS_NCCL
#define USE_C10D_NCCL
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

namespace perfrepro {

/// NCCL on a GPU and Gloo on a CPU. It returns once all ranks have called it.
inline c10::intrusive_ptr<c10d::Backend> join_ranks(const c10::intrusive_ptr<c10d::Store>& store,
                                                    int rank, int size, bool on_gpu,
                                                    bool on_loopback,
                                                    std::chrono::seconds timeout) {
  if (on_gpu) {
#if PERFREPRO_HAS_NCCL
    if (on_loopback) setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
    const auto options = c10d::ProcessGroupNCCL::Options::create();
    options->timeout = timeout;
    return c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, size, options);
#else
    Test::skip(
        "needs ProcessGroupNCCL.hpp, which 2.16 lacks, and the headers of NCCL and a CUDA Toolkit");
#endif
  }
  using Gloo = c10d::ProcessGroupGloo;
  const auto options = Gloo::Options::create(timeout);
  const char* interface = on_loopback ? "lo" : std::getenv("GLOO_SOCKET_IFNAME");
  options->devices.push_back(interface != nullptr ? Gloo::createDeviceForInterface(interface)
                                                  : Gloo::createDefaultDevice());
  return c10::make_intrusive<Gloo>(store, rank, size, options);
}

}  // namespace perfrepro
