#include "model/files/roofline_json.hpp"

#include <nlohmann/json.hpp>

#include "support/units.hpp"

namespace perfrepro {
namespace {

constexpr int kRooflineDigits = 4;

Json by_precision_json(const ByPrecision& figures) {
  Json json = Json::object();
  for (const auto& [precision, figure] : figures)
    json[precision] = round_to_digits(figure, kRooflineDigits);
  return json;
}

ByPrecision read_by_precision(const JsonNode& owner, const char* key) {
  ByPrecision figures;
  const auto node = owner.find(key);
  if (!node) return figures;
  node->allow_only({"float64", "float32", "tf32", "float16", "bfloat16"});
  for (const auto& [precision, figure] : node->members())
    figures[precision] = figure.positive_number();
  return figures;
}

/// Zero is left out.
void set_amount(Json& json, const char* key, double amount) {
  if (amount > 0) json[key] = round_to_digits(amount, kRooflineDigits);
}

double read_amount(const JsonNode& owner, const char* key) {
  const double amount = owner.number_of(key).value_or(0);
  if (amount < 0) owner.at(key).fail(std::string("'") + key + "' cannot be negative");
  return amount;
}

int read_threads(const JsonNode& owner) {
  const auto threads = owner.find("threads");
  if (threads && threads->integer() < 1) threads->fail("'threads' must be 1 or more");
  return threads ? threads->integer() : 0;
}

}  // namespace

Json to_json(const Work& work) {
  Json json = Json::object();
  if (!work.flops.empty()) json["flops"] = by_precision_json(work.flops);
  set_amount(json, "bytes", work.bytes);
  set_amount(json, "new_bytes", work.new_bytes);
  set_amount(json, "ops", work.ops);
  if (work.threads > 0) json["threads"] = work.threads;
  return json;
}

Work read_work(const JsonNode& node) {
  Work work{read_by_precision(node, "flops"), read_amount(node, "bytes"),
            read_amount(node, "new_bytes"), read_amount(node, "ops"), read_threads(node)};
  if (work.flops.empty() && work.bytes == 0 && work.ops == 0)
    node.fail("work needs 'flops', 'bytes' or 'ops'");
  if (work.new_bytes > work.bytes) node.at("new_bytes").fail("'new_bytes' is a part of 'bytes'");
  return work;
}

Json to_json(const Peaks& peaks) {
  Json json = {{"flops_per_second", by_precision_json(peaks.flops_per_second)}};
  set_amount(json, "bytes_per_second", peaks.bytes_per_second);
  set_amount(json, "new_bytes_per_second", peaks.new_bytes_per_second);
  set_amount(json, "launch_ms", peaks.launch_ms);
  set_amount(json, "synchronize_ms", peaks.synchronize_ms);
  if (peaks.threads > 0) json["threads"] = peaks.threads;
  return json;
}

Peaks read_peaks(const JsonNode& node) {
  return {
      read_by_precision(node, "flops_per_second"), node.at("bytes_per_second").positive_number(),
      read_amount(node, "new_bytes_per_second"),   node.at("launch_ms").positive_number(),
      read_amount(node, "synchronize_ms"),         read_threads(node)};
}

}  // namespace perfrepro
