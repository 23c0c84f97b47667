#pragma once

#include "model/explanation.hpp"
#include "model/result.hpp"

namespace perfrepro {

/// One of several parts of a sweep, which may run on a machine of its own.
struct Shard {
  /// From 1.
  int number = 1;
  int count = 1;

  /// "2/8". Throws BadInput.
  static Shard parse(const std::string& text);
};

/// What became of one case of a sweep. Those up to `different` make findings, in this order.
enum class SweepVerdict {
  crash,
  hang,
  /// The candidate raises an error, other than that it does not support the call.
  error,
  slower,
  different,
  /// It kept looking slower, and that could not be confirmed.
  inconclusive,
  /// In each of three screenings, which is no confirmation.
  faster,
  /// Nothing was seen, which is less than `same`.
  screened,
  /// Only the base runs it.
  lost,
  /// The base does not run it.
  skipped
};

const Strings& names_of(SweepVerdict any);

struct SweptCase {
  std::string name;
  std::string op;
  std::string title;
  SweepVerdict verdict = SweepVerdict::screened;
  /// Typical calls.
  double base_ms = 0;
  double candidate_ms = 0;
  /// Candidate over base. For a case that was only screened, the bounds are the ratios seen.
  std::optional<Interval> ratio = {};
  int processes = 0;
  /// Of a fault, or of a different result.
  std::string reason = {};
  /// "add(self, other, *, alpha)".
  std::string signature = {};

  [[nodiscard]] bool makes_finding() const { return verdict <= SweepVerdict::different; }
};

/// The cases of one op that changed in the same way.
struct SweepFinding {
  /// Fit to name a file, and unique in its sweep.
  std::string name;
  /// The case that stands for all, and that the snippet is of.
  SweptCase worst;
  Strings cases;
  /// Which of the op's cases they are, and what the op runs on each side if that tells more.
  std::string condition = {};
  std::string route = {};
  /// Public models that make one of these very calls.
  Strings models = {};
  /// A fixed cost of each call shows in many ops, and is one finding.
  bool is_overhead = false;
  Snippet snippet = {};
  /// The snippet's typical call in each of the base's processes.
  Numbers snippet_base_ms = {};
  std::string hardware = {};
};

struct Sweep {
  Provenance provenance;
  MeasuredStack base;
  MeasuredStack candidate;
  /// A fraction.
  double tolerance = 0;
  /// Of all cases, and not only of this shard's.
  std::string corpus;
  Shard shard;
  std::vector<EnvironmentDifference> differences;
  std::vector<SweptCase> cases;
  /// Worst first.
  std::vector<SweepFinding> findings;
  /// Confirmed in the replay, but not shown by their snippets.
  std::vector<SweepFinding> unconfirmed;
  Strings notes;
  std::string summary;

  [[nodiscard]] std::size_t count(SweepVerdict verdict) const;
  /// Those that both sides ran, or that made a finding.
  [[nodiscard]] std::size_t cases_run() const;
  [[nodiscard]] std::size_t ops_covered() const;

  /// Sorts the findings, and names each.
  void rank_findings();
};

/// Throws BadInput unless these are all the shards of one sweep.
Sweep merge_shards(std::vector<Sweep> shards);

}  // namespace perfrepro
