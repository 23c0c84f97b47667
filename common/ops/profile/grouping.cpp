#include "ops/profile/grouping.hpp"

#include <cmath>

namespace perfrepro {
namespace {

/// The first one's arguments stand for all.
ProfiledOp joined_op(const std::vector<const ProfiledOp*>& members, const std::string& shapes) {
  ProfiledOp whole;
  for (const ProfiledOp* member : members) {
    if (whole.name.empty()) {
      whole = *member;
    } else {
      whole.count += member->count;
      whole.add(*member);
    }
  }
  if (!whole.name.empty()) whole.shapes = shapes;
  return whole;
}

auto sides_of(const std::vector<const OpPair*>& pairs, ProfiledOp OpPair::*side) {
  return mapped(pairs, [&](const OpPair* pair) { return &(pair->*side); });
}

}  // namespace

void join_changing_shapes(std::vector<ProfiledOp>& ops) {
  constexpr double kInMostCalls = 0.75;
  std::map<std::string, std::vector<const ProfiledOp*>> passing;
  std::vector<ProfiledOp> kept;
  for (const auto& op : ops) {
    if (op.count < kInMostCalls && !op.shapes.empty()) {
      passing[op.name].push_back(&op);
    } else {
      kept.push_back(op);
    }
  }
  for (const auto& [name, members] : passing)
    kept.push_back(joined_op(members, members.size() > 1 ? kChangingShapes : members[0]->shapes));
  ops = std::move(kept);
}

std::vector<OpPair> grouped_over_shapes(const std::vector<OpPair>& pairs) {
  constexpr std::size_t kFewestShapes = 3;
  const auto change = [](const OpPair* pair) { return pair->candidate.ms - pair->base.ms; };
  std::map<std::string, std::vector<const OpPair*>> by_name;
  for (const auto& pair : pairs) by_name[pair.either().name].push_back(&pair);
  std::vector<OpPair> grouped;
  for (auto& [name, members] : by_name) {
    sort_descending(members, [&](auto* item) { return std::abs(change(item)); });
    const double whole = sum_of(members, change);
    if (members.size() >= kFewestShapes && 2 * std::abs(change(members[0])) < std::abs(whole)) {
      const std::string shapes = counted(members.size(), "shape");
      grouped.push_back({joined_op(sides_of(members, &OpPair::base), shapes),
                         joined_op(sides_of(members, &OpPair::candidate), shapes)});
    } else {
      for (const OpPair* member : members) grouped.push_back(*member);
    }
  }
  return grouped;
}

Profile grouped_over_shapes(const Profile& profile) {
  const auto pairs = mapped(profile.ops, [](const ProfiledOp& op) { return OpPair{{}, op}; });
  Profile grouped{profile.on_gpu, mapped(grouped_over_shapes(pairs), &OpPair::candidate)};
  sort_descending(grouped.ops, &ProfiledOp::ms);
  return grouped;
}

void fold_into_compiled_region(std::vector<OpPair>& pairs) {
  const auto region =
      find_if(pairs, [](const auto& pair) { return pair.base.name == kCompiledRegion; });
  if (region == pairs.end()) return;
  ProfiledOp& whole = region->candidate;
  for (auto& pair : pairs) {
    if (!pair.base.name.empty() || pair.candidate.op.empty()) continue;
    whole.add(std::exchange(pair.candidate, {}));
    whole.name = std::string(kCompiledRegion) + " + eager ops";
    whole.count = std::max(whole.count, 1.0);
  }
  remove_where(pairs, [](const auto& pair) { return pair.either().name.empty(); });
}

}  // namespace perfrepro
