#pragma once

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/metric.hpp"
#include "model/work.hpp"
#include "support/json.hpp"

namespace perfrepro {

/// A limit on one case. In memory its figures are in milliseconds, MiB, or for a ratio and a
/// multiple of the roofline in no unit.
struct Threshold {
  struct Recorded {
    double value = 0;
    std::string date;
    int processes = 0;
    /// The versions and settings that gave the value, written as a stack.
    std::string stack;
    /// For a portable ratio; a latency has its hardware in the file's name.
    std::string hardware;
  };
  /// A slowdown that is expected on every stack.
  struct Known {
    double fixed_below = 0;
    std::string reason;
  };
  /// A slowdown that is expected on some stacks.
  struct Exception {
    std::string stack;
    double limit = 0;
    std::string reason;
  };
  /// Makes the limit a multiple of the least time in which a machine could do the work.
  struct Roofline {
    Work work;
    /// The multiple that was measured, by hardware.
    std::map<std::string, double> seen = {};
  };
  struct Accepted {
    std::string date;
    std::optional<double> old_limit;
    double new_limit = 0;
    std::string reason;
  };

  std::string case_name;
  /// For a workload that is given by its path, and so is in no catalogue: that path, relative to
  /// the thresholds folder, or whole in a local baseline. A bare file name holds in any folder.
  std::string workload_file;
  Metric metric = Metric::wall;
  /// For a ratio: the case below the line.
  std::string relative_to;
  std::optional<Roofline> roofline;
  /// For a portable limit: "cpu", "cuda", or empty for both.
  std::string device;
  double limit = 0;
  /// The unit that the file uses.
  std::string unit;
  std::string note;
  std::optional<Recorded> recorded;
  std::optional<Known> known;
  std::vector<Exception> exceptions;
  std::vector<Accepted> accepted;

  /// Where it was read, for results and for error messages.
  std::string source;
  fs::path folder;
  std::optional<JsonNode> origin;

  [[nodiscard]] bool is_ratio() const { return !relative_to.empty(); }
  [[nodiscard]] bool is_portable() const { return is_ratio() || roofline; }

  using Limited = std::tuple<std::string, Metric, std::string, std::string, bool>;
  /// Equal for thresholds that limit the same thing.
  [[nodiscard]] Limited limited() const {
    return {case_name, metric, device, relative_to, roofline.has_value()};
  }
};

using Thresholds = std::vector<Threshold>;

/// Collects thresholds, of which no two limit the same thing.
class DistinctThresholds {
 public:
  /// Says whether it was added.
  bool add_if_new(const Threshold& threshold);
  Thresholds take() && { return std::move(thresholds_); }

 private:
  Thresholds thresholds_;
  std::set<Threshold::Limited> limited_;
};

constexpr int kThresholdsFormat = 1;
constexpr const char* kPortableFile = "portable.json";

Thresholds read_thresholds(const fs::path& file);
void write_thresholds(const fs::path& file, Thresholds thresholds);

}  // namespace perfrepro
