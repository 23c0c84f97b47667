#pragma once

#include <cstddef>
#include <cstdint>

namespace perfrepro::detail {

/// Random inputs that are the same on every stack; PyTorch's own streams change between releases.
///
/// Each value is one of 65,536 equally likely levels. That fills a tensor several times faster
/// than the usual transforms, and set-up is paid again in every process.
class Random {
 public:
  void fill_normal(float* values, std::size_t count, double deviation);
  void fill_uniform(float* values, std::size_t count, double low, double high);
  void fill_integers(std::int64_t* values, std::size_t count, std::int64_t high);

 private:
  std::uint64_t next();

  template <class Level>
  void fill(float* values, std::size_t count, Level level);

  std::uint64_t state_ = 0;
};

}  // namespace perfrepro::detail
