#include "random.hpp"

#include <cmath>
#include <vector>

namespace perfrepro::detail {
namespace {

constexpr std::size_t kLevels = 1 << 16;

double level_probability(std::size_t level) { return (static_cast<double>(level) + 0.5) / kLevels; }

/// Newton's method, starting each level from the one before it.
std::vector<float> normal_quantiles() {
  std::vector<float> quantiles(kLevels);
  double point = 0;
  for (std::size_t level = kLevels / 2; level < kLevels; ++level) {
    for (double step = 1; std::abs(step) > 1e-9;) {
      const double density = std::exp(-point * point / 2) / std::sqrt(2 * M_PI);
      step = (level_probability(level) - std::erfc(-point / M_SQRT2) / 2) / density;
      point += step;
    }
    quantiles[level] = static_cast<float>(point);
    quantiles[kLevels - 1 - level] = -quantiles[level];
  }
  return quantiles;
}

}  // namespace

// SplitMix64.
std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

template <class Level>
void Random::fill(float* values, std::size_t count, Level level) {
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < count; ++index) {
    bits = index % 4 == 0 ? next() : bits >> 16U;
    values[index] = static_cast<float>(level(bits % kLevels));
  }
}

void Random::fill_normal(float* values, std::size_t count, double deviation) {
  static const std::vector<float> quantiles = normal_quantiles();
  fill(values, count, [&](std::size_t level) { return quantiles[level] * deviation; });
}

void Random::fill_uniform(float* values, std::size_t count, double low, double high) {
  fill(values, count,
       [&](std::size_t level) { return low + (high - low) * level_probability(level); });
}

void Random::fill_integers(std::int64_t* values, std::size_t count, std::int64_t high) {
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high));
  }
}

}  // namespace perfrepro::detail
