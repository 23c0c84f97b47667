#pragma once

#include <memory>
#include <perfrepro/repro.hpp>

/// The ranks of a data-parallel job, joined through c10d: Gloo on CPUs and NCCL on GPUs.
///
/// Rank 0 is the one that is measured. It starts the others as copies of this program, unless
/// torchrun or srun already has, and tells them before each call what to do.
class Ranks {
 public:
  /// From the launcher's variables, or else PERFREPRO_RANKS; by default 2 on a CPU and 1 on a GPU.
  static int count(bool on_gpu);
  static int own_rank();

  /// Returns once all ranks have joined. A rank that dies ends this process with an error.
  explicit Ranks(perfrepro::Test& test);
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  void sum(const at::Tensor& tensor) const;
  /// Gives every rank the values of rank 0.
  void broadcast(const at::Tensor& tensor) const;

  /// Rank 0 gives an order above zero, and the others wait for it. Zero tells them that it is over.
  void give_order(int order) const;
  [[nodiscard]] int await_order() const;

 private:
  struct Group;
  std::shared_ptr<Group> group_;
};
