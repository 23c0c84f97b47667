#include "model/threshold.hpp"

#include <fmt/format.h>

#include "model/files/result_json.hpp"
#include "model/stack_text.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

/// Milliseconds or MiB in one of the file's units.
double size_of_unit(const std::string& unit) {
  static const std::map<std::string, double> sizes = {{"", 1},    {"ns", 1e-6}, {"us", 1e-3},
                                                      {"ms", 1},  {"s", 1e3},   {"KiB", 1.0 / 1024},
                                                      {"MiB", 1}, {"GiB", 1024}};
  return sizes.at(unit);
}

void scale_figures(Threshold& threshold, double factor) {
  threshold.limit *= factor;
  if (threshold.recorded) threshold.recorded->value *= factor;
  if (threshold.known) threshold.known->fixed_below *= factor;
  for (auto& exception : threshold.exceptions) exception.limit *= factor;
  for (auto& accepted : threshold.accepted) {
    accepted.new_limit *= factor;
    if (accepted.old_limit) *accepted.old_limit *= factor;
  }
}

void positive_field(Fields& io, const char* key, double& figure) {
  io.required(key, figure);
  io.check_positive(key);
}

/// A latency belongs to one hardware, and a ratio or a roofline limit to any.
void check_kind(const Fields& io, const Threshold& threshold, bool in_portable_file) {
  const JsonNode& node = io.input();
  for (const char* key : {"case", "relative_to"}) {
    io.check(
        key, !node.find(key) || includes(node.text_of(key), "/"),
        fmt::format("'{}' is not a case; a case is named repro/case, as `perfrepro list` shows",
                    node.text_of(key)));
  }
  if (threshold.roofline) {
    io.check("roofline", in_portable_file, "a roofline limit belongs in portable.json");
    for (const char* key : {"relative_to", "unit"})
      io.check(key, !node.find(key), fmt::format("a roofline limit has no '{}'", key));
    io.check("metric", threshold.metric == Metric::wall, "a roofline limit is on 'wall'");
  } else if (threshold.is_ratio()) {
    io.check("relative_to",
             workload_of(threshold.relative_to) == workload_of(threshold.case_name) &&
                 threshold.relative_to != threshold.case_name,
             "'relative_to' must be another case of the same repro");
    io.check("unit", !node.find("unit"), "a ratio has no unit");
  } else {
    io.check("", !in_portable_file,
             "a portable threshold needs 'relative_to' or 'roofline'; a latency belongs in "
             "<hardware>.json");
    node.at("unit").choice("unit", threshold.metric == Metric::memory
                                       ? Strings{"KiB", "MiB", "GiB"}
                                       : Strings{"ns", "us", "ms", "s"});
  }
  if (!node.find("device")) return;
  io.check("device", in_portable_file,
           "'device' belongs in portable.json; this file names its hardware");
  node.at("device").choice("device", {"cpu", "cuda"});
}

}  // namespace

void fields(Fields& io, Threshold::Roofline& roofline) {
  fields(io, roofline.work);
  io.digits = 12;
  io.optional("seen", roofline.seen);
  io.check_positive("seen");
}

void fields(Fields& io, Threshold::Known& known) {
  positive_field(io, "fixed_below", known.fixed_below);
  io.required("reason", known.reason);
}

void fields(Fields& io, Threshold::Recorded& recorded) {
  positive_field(io, "value", recorded.value);
  io.optional("date", recorded.date);
  io.optional("processes", recorded.processes);
  io.optional("stack", recorded.stack);
  io.optional("hardware", recorded.hardware);
}

void fields(Fields& io, Threshold::Exception& exception) {
  io.required("stack", exception.stack);
  try {
    if (io.reads()) split_stack(exception.stack);
  } catch (const BadInput& error) {
    io.input().at("stack").fail(error.what());
  }
  positive_field(io, "limit", exception.limit);
  io.required("reason", exception.reason);
}

void fields(Fields& io, Threshold::Accepted& accepted) {
  io.always("date", accepted.date);
  io.optional("old_limit", accepted.old_limit);
  io.check_positive("old_limit");
  positive_field(io, "new_limit", accepted.new_limit);
  io.required("reason", accepted.reason);
}

/// In the file's unit.
void fields(Fields& io, Threshold& threshold) {
  io.digits = 12;
  io.required("case", threshold.case_name);
  io.always("metric", threshold.metric);
  io.optional("workload", threshold.workload_file);
  io.optional("relative_to", threshold.relative_to);
  io.optional("device", threshold.device);
  positive_field(io, "limit", threshold.limit);
  io.optional("unit", threshold.unit);
  io.optional("note", threshold.note);
  io.optional("roofline", threshold.roofline);
  io.optional("known", threshold.known);
  if (threshold.known) {
    io.enter("known")->check("fixed_below", threshold.known->fixed_below <= threshold.limit,
                             "'fixed_below' must not be above 'limit'");
  }
  io.optional("recorded", threshold.recorded);
  io.optional("exceptions", threshold.exceptions);
  io.optional("accepted", threshold.accepted);
}

bool DistinctThresholds::add_if_new(const Threshold& threshold) {
  if (!limited_.insert(threshold.limited()).second) return false;
  thresholds_.push_back(threshold);
  return true;
}

Thresholds read_thresholds(const fs::path& file) {
  const JsonNode root = JsonNode::load_edited(file);
  if (root.find("format")) root.require_format(kThresholdsFormat);  // before keys that may be new
  root.allow_only({"format", "thresholds"});
  root.require_format(kThresholdsFormat);
  const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
  Thresholds thresholds;
  std::set<std::pair<Threshold::Limited, std::string>> limited;
  for (const auto& node : root.at("thresholds").items()) {
    throw_if_interrupted();
    auto threshold = read_as<Threshold>(node, /*is_strict=*/true);
    check_kind(Fields(node), threshold, file.filename() == kPortableFile);
    scale_figures(threshold, size_of_unit(threshold.unit));
    threshold.origin = node;
    threshold.source = file.filename().string();
    threshold.folder = folder;
    if (!limited.emplace(threshold.limited(), threshold.workload_file).second)
      node.at("case").fail(fmt::format("{} already has this threshold", threshold.case_name));
    thresholds.push_back(std::move(threshold));
  }
  return thresholds;
}

void write_thresholds(const fs::path& file, Thresholds thresholds) {
  sort_by(thresholds, [](const auto& one) { return std::pair(one.limited(), one.workload_file); });
  for (auto& threshold : thresholds) scale_figures(threshold, 1 / size_of_unit(threshold.unit));
  write_json_file(file, {{"format", kThresholdsFormat}, {"thresholds", to_json(thresholds)}});
}

}  // namespace perfrepro
