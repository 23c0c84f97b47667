#include "ops/profile/ranking.hpp"

#include <cmath>

#include "ops/profile/diagnosis.hpp"
#include "ops/profile/op_names.hpp"

namespace perfrepro {
namespace {

using PairSide = ProfiledOp OpPair::*;

/// By their count of elements, which a transpose or a reshape between the two keeps.
std::size_t shared_tensors(const ProfiledOp& left, const ProfiledOp& right) {
  if (!left.call || !right.call) return 0;
  std::multiset<double> sizes;
  for_each_tensor(left.call->arguments,
                  [&](const TensorForm& tensor) { sizes.insert(elements_in(tensor.shape)); });
  std::size_t shared = 0;
  for_each_tensor(right.call->arguments, [&](const TensorForm& tensor) {
    const auto same = sizes.find(elements_in(tensor.shape));
    if (same == sizes.end() || tensor.shape.empty()) return;
    sizes.erase(same);
    ++shared;
  });
  return shared;
}

/// Moves each unpaired op on the `piece` side into an unpaired op of the other side that runs it.
void gather_pieces(std::vector<OpPair>& pairs, PairSide whole, PairSide piece) {
  const auto forward_of = [&](const ProfiledOp& op) -> const ProfiledOp& {
    for (const auto& pair : pairs) {
      if ((pair.*whole).name + " backward" == op.name && (pair.*whole).shapes == op.shapes)
        return pair.*whole;
    }
    return op;
  };
  std::vector<OpPair*> open;
  for (auto& pair : pairs) {
    if ((pair.*piece).name.empty() && !(pair.*whole).name.empty()) open.push_back(&pair);
  }
  for (auto& pair : pairs) {
    ProfiledOp& loose = pair.*piece;
    if (!(pair.*whole).name.empty() || loose.op.empty()) continue;
    OpPair* best = nullptr;
    for (OpPair* other : open) {
      const ProfiledOp& outer = other->*whole;
      const std::size_t shared = shared_tensors(outer, loose);
      if (shared == 0 || outer.is_backward != loose.is_backward ||
          (best != nullptr && shared <= shared_tensors(best->*whole, loose))) {
        continue;
      }
      const auto& inside = (outer.is_backward ? forward_of(outer) : outer).inner_ops;
      if (inside.count("aten::" + loose.op) > 0) best = other;
    }
    if (best == nullptr) continue;
    ProfiledOp& gathered = best->*piece;
    const bool is_first = gathered.name.empty();
    gathered.name = is_first ? loose.name
                    : includes(gathered.name + " ", loose.name + " ")
                        ? gathered.name
                        : gathered.name + " + " + loose.name;
    if (is_first) gathered.count = loose.count;
    gathered.add(std::exchange(loose, {}));
  }
}

/// The only unpaired op on each side with these shapes is taken to be one op under two names.
void pair_by_shapes(std::vector<OpPair>& pairs) {
  std::map<std::pair<std::string, bool>, std::array<std::vector<OpPair*>, 2>> loose;
  for (auto& pair : pairs) {
    const ProfiledOp& op = pair.either();
    if (pair.base.name.empty() != pair.candidate.name.empty() && !op.shapes.empty())
      loose[{op.shapes, op.is_backward}].at(pair.base.name.empty() ? 1 : 0).push_back(&pair);
  }
  for (auto& [key, sides] : loose) {
    if (sides[0].size() == 1 && sides[1].size() == 1)
      std::swap(sides[0][0]->base, sides[1][0]->base);
  }
}

std::string change_of(const OpPart& part) {
  constexpr double kClearChange = 1.1;
  if (part.base_count == 0 || part.count == 0) return part.count == 0 ? "went" : "came";
  if (part.ms > part.base_ms * kClearChange) return "slower";
  return part.base_ms > part.ms * kClearChange ? "faster" : "same";
}

void sort_by_change(std::vector<OpPart>& parts) {
  sort_descending(parts, [](const OpPart& part) { return std::abs(part.ms - part.base_ms); });
}

/// The largest first, and without the dust.
void order_parts(std::vector<OpPart>& parts) {
  constexpr double kSmallestShare = 0.005;
  const double total =
      sum_of(parts, [&](const auto& part) { return std::max(part.ms, part.base_ms); });
  remove_where(parts, [&](const auto& part) {
    return std::max(part.ms, part.base_ms) <= total * kSmallestShare;
  });
  sort_by_change(parts);
}

}  // namespace

std::vector<OpPair> line_up(const Profile& base, const Profile& candidate) {
  std::map<std::pair<std::string, std::string>, OpPair> by_name;
  for (const auto& [profile, side] :
       {std::pair(&base, &OpPair::base), std::pair(&candidate, &OpPair::candidate)}) {
    for (const auto& op : profile->ops) {
      ProfiledOp& place = by_name[{lasting_op_name(op.name), op.shapes}].*side;
      if (place.name.empty()) {
        place = op;
      } else {
        place.add(op);
      }
    }
  }
  std::vector<OpPair> pairs;
  pairs.reserve(by_name.size());
  for (auto& [key, pair] : by_name) pairs.push_back(std::move(pair));
  gather_pieces(pairs, &OpPair::candidate, &OpPair::base);
  gather_pieces(pairs, &OpPair::base, &OpPair::candidate);
  pair_by_shapes(pairs);
  remove_where(pairs, [](const auto& pair) { return pair.either().name.empty(); });
  return pairs;
}

double whole_to_explain(double profiled_ms, double measured_ms) {
  constexpr double kMostOfIt = 0.75;
  return profiled_ms < kMostOfIt * measured_ms ? measured_ms : profiled_ms;
}

std::vector<std::pair<double, OpPair>> rank_changes(const std::vector<OpPair>& pairs,
                                                    bool got_slower, double measured_ms) {
  constexpr double kSmallestShare = 0.03;
  const auto change = [&](const OpPair& pair) {
    return (pair.candidate.ms - pair.base.ms) * (got_slower ? 1 : -1);
  };
  const double whole = whole_to_explain(sum_of(pairs, change), measured_ms);
  std::vector<std::pair<double, OpPair>> ranked;
  if (whole <= 0) return ranked;
  for (const auto& pair : pairs) {
    const double share = change(pair) / whole;
    const bool is_apart = got_slower ? pair.candidate.least_ms > pair.base.most_ms
                                     : pair.candidate.most_ms < pair.base.least_ms;
    if (is_apart && share >= kSmallestShare) ranked.emplace_back(share, pair);
  }
  sort_descending(ranked, [](const auto& item) { return item.first; });
  return ranked;
}

ExplainedOp explain_op(const ProfiledOp& op, double share, bool on_gpu) {
  ExplainedOp explained{op.name, op.shapes, share, op.count, op.ms};
  if (on_gpu) {
    explained.device_ms = op.device_ms;
    explained.launches = op.launches;
  }
  explained.diagnoses = diagnose(op, on_gpu);
  for (const auto& [name, part] : op.parts) explained.parts.push_back(part);
  order_parts(explained.parts);
  return explained;
}

ExplainedOp explain_change(const OpPair& pair, double share, bool on_gpu) {
  ExplainedOp explained = explain_op(pair.candidate, share, on_gpu);
  explained.name = pair.either().name;
  explained.shapes = pair.either().shapes.empty() ? pair.base.shapes : pair.either().shapes;
  explained.base_ms = pair.base.ms;
  if (pair.base.name != explained.name) explained.base_name = pair.base.name;
  explained.parts = compare_parts(pair.base, pair.candidate);
  order_parts(explained.parts);
  return explained;
}

std::vector<OpPart> compare_parts(const ProfiledOp& base, const ProfiledOp& candidate) {
  auto parts = candidate.parts;
  for (const auto& [name, part] : base.parts)
    parts[name] = {name, parts[name].count, parts[name].ms, part.count, part.ms};
  std::vector<OpPart> compared;
  for (auto& [name, part] : parts) {
    part.change = change_of(part);
    compared.push_back(part);
  }
  sort_by_change(compared);
  return compared;
}

}  // namespace perfrepro
