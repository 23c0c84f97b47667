#include <ATen/Parallel.h>

#include <perfrepro/training.hpp>

#include "ranks.hpp"

namespace {

using perfrepro::Tensors;
using perfrepro::Test;

enum Order { kTakeWeights = 1, kStep, kAllReduce };

/// One rank's model and data. It has no batch normalisation and no kinks, so that its gradients
/// can be held tightly to those of a single process on the whole batch.
class Replica {
 public:
  explicit Replica(Test& test)
      : test_(test),
        size_(Ranks::count(test.on_gpu())),
        parameters_(test),
        first_(parameters_, {3, 64, /*kernel=*/3, /*stride=*/2, /*padding=*/1}),
        second_(parameters_, {64, 128, 3, 2, 1}),
        third_(parameters_, {128, 128, 3, 2, 1}),
        hidden_(parameters_, 8192, 1024),
        classes_(parameters_, 1024, 100),
        optimizer_(parameters_),
        images_(test.randn({size_ * test.batch(), 3, 64, 64})),
        labels_(test.randint(100, {size_ * test.batch()})),
        bucket_(at::zeros({parameters_.count()}, test.options())) {
    // Ranks on one machine share its cores. Those that rank 0 starts are given their share.
    if (!test.on_gpu() && std::getenv("WORLD_SIZE") == nullptr) {
      at::set_num_threads(std::max(1, all_threads_ / size_));
    }
    test.remark(c10::str(size_, size_ == 1 ? " rank" : " ranks",
                         "; CPU threads in each: ", at::get_num_threads()));
  }

  ~Replica() { at::set_num_threads(all_threads_); }

  /// With `ranks`, the gradients are averaged over them before the optimiser takes them.
  Tensors step(const Ranks* ranks) {
    const std::int64_t first = Ranks::own_rank() * test_.batch();
    test_.phase("forward");
    const auto loss =
        loss_of(images_.narrow(0, first, test_.batch()), labels_.narrow(0, first, test_.batch()));
    test_.phase("backward");
    Tensors gradients = perfrepro::gradients(loss, parameters_.all());
    if (ranks != nullptr) {
      test_.phase("all_reduce");
      average(gradients, *ranks);
    }
    test_.phase("optimizer");
    optimizer_.step(gradients);
    return gradients;
  }

  /// What one process gets for the batches of all ranks together.
  [[nodiscard]] Tensors gradients_of_whole_batch() const {
    return perfrepro::gradients(loss_of(images_, labels_), parameters_.all());
  }

  at::Tensor all_reduce(const Ranks& ranks) {
    ranks.sum(bucket_.fill_(Ranks::own_rank() + 1));
    return bucket_;
  }

  /// On rank 0 this returns at once. The others do what it orders until it has finished.
  void lead_or_serve(const Ranks& ranks) {
    if (Ranks::own_rank() == 0) {
      ranks.give_order(kTakeWeights);
      share_weights(ranks);
      return;
    }
    while (const int order = ranks.await_order()) {
      if (order == kTakeWeights) share_weights(ranks);
      if (order == kStep) step(&ranks);
      if (order == kAllReduce) all_reduce(ranks);
    }
    std::_Exit(EXIT_SUCCESS);
  }

  [[nodiscard]] int size() const { return size_; }

 private:
  [[nodiscard]] at::Tensor loss_of(const at::Tensor& images, const at::Tensor& labels) const {
    const auto features = at::gelu(third_(at::gelu(second_(at::gelu(first_(images))))));
    return perfrepro::cross_entropy(classes_(at::gelu(hidden_(features.flatten(1)))), labels);
  }

  void average(Tensors& gradients, const Ranks& ranks) {
    std::int64_t offset = 0;
    for (auto& gradient : gradients) {
      gradient = bucket_.narrow(0, offset, gradient.numel()).view(gradient.sizes()).copy_(gradient);
      offset += gradient.numel();
    }
    ranks.sum(bucket_.div_(size_));
  }

  void share_weights(const Ranks& ranks) const {
    for (const auto& parameter : parameters_.all()) {
      const auto values = parameter.detach().contiguous();
      ranks.broadcast(values);
      parameter.detach().copy_(values);
    }
  }

  Test& test_;
  int all_threads_ = at::get_num_threads();
  int size_;
  perfrepro::Parameters parameters_;
  perfrepro::Conv2d first_, second_, third_;
  perfrepro::Linear hidden_, classes_;
  perfrepro::Sgd optimizer_;
  at::Tensor images_, labels_, bucket_;
};

}  // namespace

PERFREPRO_BATCH_CASE(alone, test, 1024, 16) {
  Replica replica(test);
  test.measure([&] { return replica.step(nullptr); });
}

PERFREPRO_BATCH_CASE(data_parallel, test, 1024, 16) {
  Replica replica(test);
  const Ranks ranks(test);
  replica.lead_or_serve(ranks);
  Tensors of_one_process = replica.gradients_of_whole_batch();
  test.measure(
      [&] {
        test.phase("start_ranks");
        ranks.give_order(kStep);
        return replica.step(&ranks);
      },
      [&] { return of_one_process; });
}

PERFREPRO_BATCH_CASE(all_reduce, test, 1024, 16) {
  Replica replica(test);
  const Ranks ranks(test);
  replica.lead_or_serve(ranks);
  at::Tensor summed;
  test.measure(
      [&] {
        ranks.give_order(kAllReduce);
        return summed = replica.all_reduce(ranks);
      },
      [&] { return at::full_like(summed, replica.size() * (replica.size() + 1) / 2); });
}
