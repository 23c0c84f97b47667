#include "model/files/sweep_json.hpp"

#include <fmt/format.h>

#include "model/files/result_file.hpp"
#include "support/errors.hpp"

namespace perfrepro {

void fields(Fields& io, SweptCase& swept) {
  io.digits = 4;
  io.required("name", swept.name);
  io.required("op", swept.op);
  io.required("title", swept.title);
  io.required("verdict", swept.verdict);
  ratio_or_nulls(io, swept.ratio);
  io.required("base_ms", swept.base_ms);
  io.required("candidate_ms", swept.candidate_ms);
  io.required("processes", swept.processes);
  io.optional("reason", swept.reason);
  io.optional("signature", swept.signature);
}

void fields(Fields& io, SweepFinding& finding) {
  fields(io, finding.worst);
  io.check("ratio", finding.worst.ratio || finding.worst.verdict != SweepVerdict::slower,
           "a slowdown needs its ratio");
  io.required("name", finding.name);
  io.required("case", finding.worst.name);
  io.always("cases", finding.cases);
  io.always("condition", finding.condition);
  io.always("route", finding.route);
  io.always("models", finding.models);
  io.always("is_overhead", finding.is_overhead);
  io.always("hardware", finding.hardware);
  io.digits = 7;
  io.required("snippet", finding.snippet);
  io.enter("snippet")->always("base_ms", finding.snippet_base_ms);
  io.enter("snippet")->check_positive("base_ms");
}

void fields(Fields& io, Sweep& sweep) {
  header_fields(io, "sweep", sweep.provenance);
  io.always("summary", sweep.summary);
  io.always("notes", sweep.notes);
  io.derived("ops_covered", sweep.ops_covered());
  io.derived("cases_run", sweep.cases_run());
  io.derived("cases_without_verdict", sweep.count(SweepVerdict::inconclusive));
  io.percent("tolerance_percent", sweep.tolerance);
  io.required("corpus", sweep.corpus);
  std::string shard = fmt::format("{}/{}", sweep.shard.number, sweep.shard.count);
  io.required("shard", shard);
  if (io.reads()) sweep.shard = Shard::parse(shard);
  io.always("findings", sweep.findings);
  io.always("unconfirmed", sweep.unconfirmed);
  io.required("base", sweep.base);
  io.required("candidate", sweep.candidate);
  io.always("differences", sweep.differences);
  io.always("cases", sweep.cases);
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
      shards.push_back(read_as<Sweep>(load_result_file(file)));
  }
  if (shards.empty()) {
    throw BadInput(fmt::format("{} holds no shard-K-of-N.json, which `sweep --shard K/N` writes",
                               folder.string()));
  }
  sort_by(shards, [](const auto& item) { return item.shard.number; });
  return shards;
}

}  // namespace perfrepro
