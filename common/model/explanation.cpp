#include "model/explanation.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

double brief(double value) { return round_to_digits(value, 5); }

Json op_json(const ExplainedOp& op) {
  Json json = {{"name", op.name},
               {"shapes", op.shapes},
               {"share", brief(op.share)},
               {"count", brief(op.count)},
               {"ms", brief(op.ms)}};
  if (op.device_ms) json["device_ms"] = brief(*op.device_ms);
  if (op.launches) json["launches"] = round_to_digits(*op.launches, 9);
  if (op.base_ms) json["base_ms"] = brief(*op.base_ms);
  if (!op.base_name.empty()) json["base_name"] = op.base_name;
  json["diagnoses"] = op.diagnoses;
  Json& parts = json[op.launches ? "kernels" : "nested_ops"] = Json::array();
  for (const auto& part : op.parts) {
    parts.push_back({{"name", part.name}, {"count", brief(part.count)}, {"ms", brief(part.ms)}});
    if (part.change.empty()) continue;
    parts.back().update({{"base_count", brief(part.base_count)},
                         {"base_ms", brief(part.base_ms)},
                         {"change", part.change}});
  }
  return json;
}

ExplainedOp read_explained_op(const JsonNode& node) {
  ExplainedOp op{node.at("name").text(),     node.text_of("shapes"),    node.at("share").number(),
                 node.at("count").number(),  node.at("ms").number(),    node.number_of("device_ms"),
                 node.number_of("launches"), node.number_of("base_ms"), node.text_of("base_name"),
                 node.texts_of("diagnoses")};
  for (const auto& part : node.items_of(op.launches ? "kernels" : "nested_ops")) {
    op.parts.push_back({part.at("name").text(), part.at("count").number(), part.at("ms").number(),
                        part.number_of("base_count").value_or(0),
                        part.number_of("base_ms").value_or(0), part.text_of("change")});
  }
  return op;
}

Json cures_json(const std::vector<TriedCure>& cures) {
  Json list = Json::array();
  for (const auto& cure : cures) {
    list.push_back({{"name", cure.name},
                    {"python", cure.python},
                    {"verdict", name_of(cure.verdict)},
                    {"effect", cure.effect}});
    if (const auto& ratio = cure.ratio)
      list.back().update({{"ratio", brief(ratio->estimate)},
                          {"low", brief(ratio->low)},
                          {"high", brief(ratio->high)}});
  }
  return list;
}

std::vector<TriedCure> read_cures(const JsonNode& file, const char* key) {
  std::vector<TriedCure> cures;
  for (const auto& node : file.items_of(key)) {
    const auto verdict =
        static_cast<Verdict>(node.at("verdict").choice("verdict", verdict_names()));
    const bool is_measured = verdict == Verdict::faster || node.find("ratio");
    cures.push_back({node.at("name").text(), node.text_of("python"), verdict,
                     is_measured ? std::optional(read_interval(node, "ratio")) : std::nullopt,
                     node.text_of("effect")});
  }
  return cures;
}

}  // namespace

Json to_json(const Explanation& explanation) {
  Json json = result_header("explain", explanation.provenance);
  json.update({{"summary", explanation.summary},
               {"notes", explanation.notes},
               {"case", explanation.case_name.empty() ? Json() : Json(explanation.case_name)},
               {"ops", Json::array()},
               {"diagnoses", explanation.diagnoses},
               {"cures", cures_json(explanation.cures)},
               {"no_help", cures_json(explanation.no_help)},
               {"snippet", nullptr}});
  for (const auto& op : explanation.ops) json["ops"].push_back(op_json(op));
  if (const auto& snippet = explanation.snippet)
    json["snippet"] = {
        {"code", snippet->code}, {"confirmed", snippet->confirmed}, {"outcome", snippet->outcome}};
  if (explanation.run) json["run"] = to_json(*explanation.run);
  if (explanation.comparison) json["comparison"] = to_json(*explanation.comparison);
  return json;
}

Explanation read_explanation(const JsonNode& file) {
  require_kind(file, "explain");
  Explanation explanation;
  explanation.provenance = read_provenance(file);
  if (const auto comparison = file.find("comparison")) {
    explanation.comparison = read_comparison(*comparison);
  } else {
    explanation.run = read_run_result(file.at("run"));
  }
  explanation.case_name = file.text_of("case");
  for (const auto& node : file.items_of("ops")) explanation.ops.push_back(read_explained_op(node));
  explanation.diagnoses = file.texts_of("diagnoses");
  explanation.cures = read_cures(file, "cures");
  explanation.no_help = read_cures(file, "no_help");
  if (const auto snippet = file.find("snippet"))
    explanation.snippet = Snippet{snippet->at("code").text(), snippet->flag_of("confirmed"),
                                  snippet->text_of("outcome")};
  explanation.notes = file.texts_of("notes");
  explanation.summary = file.text_of("summary");
  return explanation;
}

}  // namespace perfrepro
