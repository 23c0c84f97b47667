#include "model/sweep.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

int whole_number_in(const std::string& text) {
  int number = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}

/// The worst is the lowest.
std::pair<SweepVerdict, double> rank_of_finding(const SweepFinding& finding) {
  return {finding.worst.verdict, finding.worst.ratio ? -finding.worst.ratio->estimate : 0};
}

/// What all shards of a sweep have in common.
StringMap identity_of_sweep(const Sweep& sweep) {
  StringMap identity = {{"corpus", sweep.corpus},
                        {"number of shards", std::to_string(sweep.shard.count)},
                        {"tolerance", fmt::format("{:g}%", 100 * sweep.tolerance)}};
  for (const auto* side : {&sweep.base, &sweep.candidate}) {
    const std::string owner = side == &sweep.base ? "base" : "candidate";
    identity[owner] = side->stack;
    // A shard that had no case loaded nothing.
    if (side->environment.facts.empty()) continue;
    for (const Fact fact : {Fact::torch, Fact::cudnn, Fact::device, Fact::threads})
      identity[owner + "'s " + name_of(fact)] = side->environment.fact(fact);
  }
  return identity;
}

void require_all_shards(const std::vector<Sweep>& shards) {
  StringMap common;
  std::set<int> numbers;
  for (const auto& part : shards) {
    for (const auto& [key, value] : identity_of_sweep(part)) {
      if (common.emplace(key, value).first->second == value) continue;
      throw BadInput(
          fmt::format("the shards are of different sweeps: the {} is {} in one and {} "
                      "in another",
                      key, common[key], value));
    }
    if (!numbers.insert(part.shard.number).second)
      throw BadInput(fmt::format("shard {} is there twice", part.shard.number));
  }
  Strings missing;
  const int count = shards.at(0).shard.count;
  for (int number = 1; number <= count; ++number) {
    if (numbers.count(number) == 0) missing.push_back(fmt::format("{}/{}", number, count));
  }
  if (!missing.empty())
    throw BadInput("the sweep is not complete: run it again with --shard " + first_few(missing, 8));
}

/// The worse of two shards' fixed costs stands for both.
void add_finding_of_shard(std::vector<SweepFinding>& findings, SweepFinding added) {
  const auto other = find_if(findings, [](const auto& finding) { return finding.is_overhead; });
  if (!added.is_overhead || other == findings.end()) return findings.push_back(std::move(added));
  if (rank_of_finding(added) < rank_of_finding(*other)) std::swap(added, *other);
  other->cases += added.cases;
  for (const auto& model : added.models) add_once(other->models, model);
}

}  // namespace

Shard Shard::parse(const std::string& text) {
  constexpr int kMostShards = 1000;
  const Strings parts = split(text, '/');
  const Shard shard =
      parts.size() == 2 ? Shard{whole_number_in(parts[0]), whole_number_in(parts[1])} : Shard{0, 0};
  if (shard.number >= 1 && shard.number <= shard.count && shard.count <= kMostShards) return shard;
  throw BadInput(fmt::format("a shard is K/N, with K from 1 to N and N up to {}, and not '{}'",
                             kMostShards, text));
}

const Strings& names_of(SweepVerdict /*any*/) {
  static const Strings names = {"crash",        "hang",   "error",    "slower", "different",
                                "inconclusive", "faster", "screened", "lost",   "skipped"};
  return names;
}

std::size_t Sweep::count(SweepVerdict verdict) const {
  return count_if(cases, [&](const auto& swept) { return swept.verdict == verdict; });
}

std::size_t Sweep::cases_run() const {
  return cases.size() - count(SweepVerdict::lost) - count(SweepVerdict::skipped);
}

std::size_t Sweep::ops_covered() const {
  std::set<std::string> ops;
  for (const auto& swept : cases) {
    if (swept.verdict < SweepVerdict::lost) ops.insert(swept.op);
  }
  return ops.size();
}

void Sweep::rank_findings() {
  std::set<std::string> taken;
  for (auto* list : {&findings, &unconfirmed}) {
    sort_by(*list, rank_of_finding);
    for (auto& finding : *list) {
      const std::string& title = finding.worst.title;
      const std::string stem = replace_all(slugify(title.substr(0, title.find(':'))), "-", "_");
      finding.name = stem;
      for (int number = 2; !taken.insert(finding.name).second; ++number)
        finding.name = fmt::format("{}_{}", stem, number);
    }
  }
}

Sweep merge_shards(std::vector<Sweep> shards) {
  require_all_shards(shards);
  Sweep whole;
  whole.tolerance = shards[0].tolerance;
  whole.corpus = shards[0].corpus;
  Strings machines;
  for (auto& part : shards) {
    if (whole.base.environment.facts.empty()) {
      whole.base = part.base;
      whole.candidate = part.candidate;
      whole.differences = part.differences;
    }
    if (!part.cases.empty()) add_once(machines, part.base.environment.fact(Fact::hardware));
    whole.cases += part.cases;
    for (auto& finding : part.findings) add_finding_of_shard(whole.findings, std::move(finding));
    for (auto& finding : part.unconfirmed)
      add_finding_of_shard(whole.unconfirmed, std::move(finding));
    for (const auto& note : part.notes) add_once(whole.notes, note);
  }
  if (machines.size() > 1)
    whole.notes.push_back("the shards ran on different hardware: " + join(machines, ", "));
  whole.rank_findings();
  return whole;
}

}  // namespace perfrepro
