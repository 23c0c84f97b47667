#include "model/threshold.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/roofline_json.hpp"
#include "model/measurement.hpp"
#include "model/stack_text.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// Milliseconds or MiB in one of the file's units.
double size_of_unit(const std::string& unit) {
  static const std::map<std::string, double> sizes = {{"", 1},    {"ns", 1e-6}, {"us", 1e-3},
                                                      {"ms", 1},  {"s", 1e3},   {"KiB", 1.0 / 1024},
                                                      {"MiB", 1}, {"GiB", 1024}};
  return sizes.at(unit);
}

std::string read_case_name(const JsonNode& node) {
  std::string name = node.text();
  if (!includes(name, "/")) {
    node.fail(fmt::format(
        "'{}' is not a case; a case is named repro/case, as `perfrepro list` shows", name));
  }
  return name;
}

Threshold::Roofline read_roofline(const JsonNode& node) {
  node.allow_only({"flops", "bytes", "new_bytes", "ops", "threads", "seen"});
  Threshold::Roofline roofline{read_work(node)};
  if (const auto seen = node.find("seen")) {
    for (const auto& [hardware, multiple] : seen->members())
      roofline.seen[hardware] = multiple.positive_number();
  }
  return roofline;
}

void read_subject(const JsonNode& node, bool portable, Threshold& threshold) {
  threshold.case_name = read_case_name(node.at("case"));
  if (const auto metric = node.find("metric")) {
    threshold.metric = static_cast<Metric>(metric->choice("metric", metric_names()));
  }
  if (const auto roofline = node.find("roofline")) {
    if (!portable) roofline->fail("a roofline limit belongs in portable.json");
    for (const char* key : {"relative_to", "unit"}) {
      if (node.find(key)) node.at(key).fail(fmt::format("a roofline limit has no '{}'", key));
    }
    if (threshold.metric != Metric::wall) node.at("metric").fail("a roofline limit is on 'wall'");
    threshold.roofline = read_roofline(*roofline);
  } else if (const auto other = node.find("relative_to")) {
    threshold.relative_to = read_case_name(*other);
    if (workload_of(threshold.relative_to) != workload_of(threshold.case_name) ||
        threshold.relative_to == threshold.case_name) {
      other->fail("'relative_to' must be another case of the same repro");
    }
    if (const auto unit = node.find("unit")) unit->fail("a ratio has no unit");
  } else if (portable) {
    node.fail(
        "a portable threshold needs 'relative_to' or 'roofline'; a latency belongs in "
        "<hardware>.json");
  } else {
    const bool is_memory = threshold.metric == Metric::memory;
    const Strings units = is_memory ? Strings{"KiB", "MiB", "GiB"} : Strings{"ns", "us", "ms", "s"};
    threshold.unit = units[node.at("unit").choice("unit", units)];
  }
  if (const auto device = node.find("device")) {
    if (!portable) device->fail("'device' belongs in portable.json; this file names its hardware");
    const Strings kinds = {"cpu", "cuda"};
    threshold.device = kinds[device->choice("device", kinds)];
  }
}

Threshold read_threshold(const JsonNode& node, bool portable) {
  node.allow_only({"case", "workload", "metric", "relative_to", "roofline", "device", "limit",
                   "unit", "note", "recorded", "known", "exceptions", "accepted"});
  Threshold threshold;
  read_subject(node, portable, threshold);
  const auto figure = [&](const JsonNode& owner, const char* key) {
    return owner.at(key).positive_number() * size_of_unit(threshold.unit);
  };
  threshold.limit = figure(node, "limit");
  threshold.note = node.text_of("note");
  threshold.workload_file = node.text_of("workload");
  if (const auto recorded = node.find("recorded")) {
    recorded->allow_only({"value", "date", "processes", "stack", "hardware"});
    const auto processes = recorded->find("processes");
    threshold.recorded = {figure(*recorded, "value"), recorded->text_of("date"),
                          processes ? processes->integer() : 0, recorded->text_of("stack"),
                          recorded->text_of("hardware")};
  }
  if (const auto known = node.find("known")) {
    known->allow_only({"fixed_below", "reason"});
    threshold.known = {figure(*known, "fixed_below"), known->at("reason").text()};
    if (threshold.known->fixed_below > threshold.limit) {
      known->at("fixed_below").fail("'fixed_below' must not be above 'limit'");
    }
  }
  for (const auto& item : node.items_of("exceptions")) {
    item.allow_only({"stack", "limit", "reason"});
    const std::string stack = item.at("stack").text();
    try {
      split_stack(stack);
    } catch (const BadInput& error) {
      item.at("stack").fail(error.what());
    }
    threshold.exceptions.push_back({stack, figure(item, "limit"), item.at("reason").text()});
  }
  for (const auto& item : node.items_of("accepted")) {
    item.allow_only({"date", "old_limit", "new_limit", "reason"});
    threshold.accepted.push_back(
        {item.text_of("date"),
         item.find("old_limit") ? std::optional(figure(item, "old_limit")) : std::nullopt,
         figure(item, "new_limit"), item.at("reason").text()});
  }
  threshold.origin = node;
  return threshold;
}

Json threshold_json(const Threshold& threshold) {
  const auto figure = [&](double value) {
    return round_to_digits(value / size_of_unit(threshold.unit), 12);
  };
  const auto set_text = [](Json& owner, const char* key, const std::string& text) {
    if (!text.empty()) owner[key] = text;
  };
  Json json = {{"case", threshold.case_name}, {"metric", name_of(threshold.metric)}};
  set_text(json, "workload", threshold.workload_file);
  set_text(json, "relative_to", threshold.relative_to);
  set_text(json, "device", threshold.device);
  json["limit"] = figure(threshold.limit);
  set_text(json, "unit", threshold.unit);
  set_text(json, "note", threshold.note);
  if (const auto& roofline = threshold.roofline) {
    json["roofline"] = to_json(roofline->work);
    if (!roofline->seen.empty()) json["roofline"]["seen"] = roofline->seen;
  }
  if (const auto& known = threshold.known) {
    json["known"] = {{"fixed_below", figure(known->fixed_below)}, {"reason", known->reason}};
  }
  if (const auto& recorded = threshold.recorded) {
    Json entry = {{"value", figure(recorded->value)}};
    set_text(entry, "date", recorded->date);
    if (recorded->processes > 0) entry["processes"] = recorded->processes;
    set_text(entry, "stack", recorded->stack);
    set_text(entry, "hardware", recorded->hardware);
    json["recorded"] = entry;
  }
  for (const auto& exception : threshold.exceptions) {
    json["exceptions"].push_back({{"stack", exception.stack},
                                  {"limit", figure(exception.limit)},
                                  {"reason", exception.reason}});
  }
  for (const auto& accepted : threshold.accepted) {
    Json entry = {{"date", accepted.date}};
    if (accepted.old_limit) entry["old_limit"] = figure(*accepted.old_limit);
    entry["new_limit"] = figure(accepted.new_limit);
    entry["reason"] = accepted.reason;
    json["accepted"].push_back(entry);
  }
  return json;
}

}  // namespace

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
    Threshold threshold = read_threshold(node, file.filename() == kPortableFile);
    threshold.source = file.filename().string();
    threshold.folder = folder;
    if (!limited.emplace(threshold.limited(), threshold.workload_file).second)
      node.at("case").fail(fmt::format("{} already has this threshold", threshold.case_name));
    thresholds.push_back(std::move(threshold));
  }
  return thresholds;
}

void write_thresholds(const fs::path& file, Thresholds thresholds) {
  const auto order = [](const Threshold& threshold) {
    return std::pair(threshold.limited(), threshold.workload_file);
  };
  std::sort(thresholds.begin(), thresholds.end(),
            [&](const auto& left, const auto& right) { return order(left) < order(right); });
  Json list = Json::array();
  for (const auto& threshold : thresholds) list.push_back(threshold_json(threshold));
  write_json_file(file, {{"format", kThresholdsFormat}, {"thresholds", list}});
}

}  // namespace perfrepro
