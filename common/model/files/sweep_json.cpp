#include "model/files/sweep_json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_file.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

Json swept_case_json(const SweptCase& swept) {
  constexpr int kDigits = 4;
  const auto bound = [&](double Interval::*member) {
    return swept.ratio ? Json(round_to_digits((*swept.ratio).*member, kDigits)) : Json();
  };
  Json json = {{"name", swept.name},
               {"op", swept.op},
               {"title", swept.title},
               {"verdict", name_of(swept.verdict)},
               {"ratio", bound(&Interval::estimate)},
               {"low", bound(&Interval::low)},
               {"high", bound(&Interval::high)},
               {"base_ms", round_to_digits(swept.base_ms, kDigits)},
               {"candidate_ms", round_to_digits(swept.candidate_ms, kDigits)},
               {"processes", swept.processes}};
  if (!swept.reason.empty()) json["reason"] = swept.reason;
  if (!swept.signature.empty()) json["signature"] = swept.signature;
  return json;
}

SweptCase read_swept_case(const JsonNode& node) {
  return {node.at("name").text(),
          node.at("op").text(),
          node.at("title").text(),
          static_cast<SweepVerdict>(node.at("verdict").choice("verdict", sweep_verdict_names())),
          node.at("base_ms").number(),
          node.at("candidate_ms").number(),
          node.find("ratio") ? std::optional(read_interval(node, "ratio")) : std::nullopt,
          node.at("processes").integer(),
          node.text_of("reason"),
          node.text_of("signature")};
}

Json findings_json(const std::vector<SweepFinding>& findings) {
  Json list = Json::array();
  for (const auto& finding : findings) {
    Json json = swept_case_json(finding.worst);
    json.update({{"name", finding.name},
                 {"case", finding.worst.name},
                 {"cases", finding.cases},
                 {"condition", finding.condition},
                 {"route", finding.route},
                 {"models", finding.models},
                 {"is_overhead", finding.is_overhead},
                 {"hardware", finding.hardware},
                 {"snippet",
                  {{"code", finding.snippet.code},
                   {"confirmed", finding.snippet.confirmed},
                   {"outcome", finding.snippet.outcome},
                   {"base_ms", finding.snippet_base_ms}}}});
    list.push_back(std::move(json));
  }
  return list;
}

std::vector<SweepFinding> read_findings(const std::vector<JsonNode>& nodes) {
  std::vector<SweepFinding> findings;
  for (const auto& node : nodes) {
    const JsonNode snippet = node.at("snippet");
    SweepFinding finding{
        node.at("name").text(),
        read_swept_case(node),
        node.texts_of("cases"),
        node.text_of("condition"),
        node.text_of("route"),
        node.texts_of("models"),
        node.flag_of("is_overhead"),
        {snippet.at("code").text(), snippet.flag_of("confirmed"), snippet.text_of("outcome")},
        {},
        node.text_of("hardware")};
    finding.worst.name = node.at("case").text();
    for (const auto& ms : snippet.items_of("base_ms"))
      finding.snippet_base_ms.push_back(ms.positive_number());
    if (finding.worst.verdict == SweepVerdict::slower && !finding.worst.ratio)
      node.fail("a slowdown needs its ratio");
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

Json to_json(const Sweep& sweep) {
  Json json = result_header("sweep", sweep.provenance);
  json.update({{"summary", sweep.summary},
               {"notes", sweep.notes},
               {"ops_covered", sweep.ops_covered()},
               {"cases_run", sweep.cases_run()},
               {"cases_without_verdict", sweep.count(SweepVerdict::inconclusive)},
               {"tolerance_percent", round_to_digits(100 * sweep.tolerance, 7)},
               {"corpus", sweep.corpus},
               {"shard", fmt::format("{}/{}", sweep.shard.number, sweep.shard.count)},
               {"findings", findings_json(sweep.findings)},
               {"unconfirmed", findings_json(sweep.unconfirmed)},
               {"base", to_json(sweep.base)},
               {"candidate", to_json(sweep.candidate)},
               {"differences", to_json(sweep.differences)}});
  Json& cases = json["cases"] = Json::array();
  for (const auto& swept : sweep.cases) cases.push_back(swept_case_json(swept));
  return json;
}

Sweep read_sweep(const JsonNode& file) {
  require_kind(file, "sweep");
  Sweep sweep{read_provenance(file),
              read_measured_stack(file.at("base")),
              read_measured_stack(file.at("candidate")),
              file.at("tolerance_percent").number() / 100,
              file.at("corpus").text(),
              Shard::parse(file.at("shard").text()),
              read_differences(file),
              {},
              read_findings(file.items_of("findings")),
              read_findings(file.items_of("unconfirmed")),
              file.texts_of("notes"),
              file.text_of("summary")};
  for (const auto& node : file.items_of("cases")) sweep.cases.push_back(read_swept_case(node));
  return sweep;
}

std::string file_name_of(Shard shard) {
  return fmt::format("shard-{}-of-{}.json", shard.number, shard.count);
}

std::vector<Sweep> read_shards(const fs::path& folder) {
  std::vector<Sweep> shards;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    const fs::path& file = entry.path();
    if (starts_with(file.filename().string(), "shard-") && file.extension() == ".json")
      shards.push_back(read_sweep(load_result_file(file)));
  }
  if (shards.empty()) {
    throw BadInput(fmt::format("{} holds no shard-K-of-N.json, which `sweep --shard K/N` writes",
                               folder.string()));
  }
  std::sort(shards.begin(), shards.end(), [](const auto& left, const auto& right) {
    return left.shard.number < right.shard.number;
  });
  return shards;
}

}  // namespace perfrepro
