#include "judge/independence.hpp"

namespace perfrepro {
namespace {

class Grouping {
 public:
  void add(int parent, double value) {
    values_.all.push_back(value);
    (parent == 0 ? values_.independent : by_parent_[parent]).push_back(value);
  }

  ProcessValues finish() && {
    for (const auto& [parent, values] : by_parent_) values_.independent.push_back(median(values));
    return std::move(values_);
  }

 private:
  ProcessValues values_;
  std::map<int, Numbers> by_parent_;
};

}  // namespace

ProcessValues values_of(const Measurement& measurement, Metric metric, Statistic statistic) {
  Grouping grouping;
  for (const auto& sample : measurement.samples) {
    if (const auto value = sample.figure(metric, statistic))
      grouping.add(sample.parent, std::max(*value, resolution_of(metric)));
  }
  return std::move(grouping).finish();
}

ProcessValues ratios_of(const Measurement& over, const Measurement& under, Metric metric,
                        Statistic statistic) {
  Grouping grouping;
  for (const auto& top : over.samples) {
    for (const auto& bottom : under.samples) {
      if (top.round != bottom.round) continue;
      // Both sides get new parents in the same rounds, so one side's tells the group.
      if (const auto ratio = ratio_of_samples(top, bottom, metric, statistic))
        grouping.add(top.parent != 0 ? top.parent : bottom.parent, *ratio);
    }
  }
  return std::move(grouping).finish();
}

}  // namespace perfrepro
