#include "studies/reduce/search.hpp"

#include <array>

namespace perfrepro {
namespace {

/// A smaller variant must keep this much of the slowdown.
constexpr double kShareKept = 0.7;
/// One round can be disturbed, so it only ever rejects.
constexpr int kRoundsToAccept = 2;
/// Less of the lost time than this is no cause of its own.
constexpr double kLeastShareOfCause = 0.15;

bool is_slower(const Screened& screened, const SearchGoal& goal) {
  return screened.ratio() > 1 + goal.tolerance;
}

double share_of(const Screened& screened, const SearchGoal& goal) {
  return screened.fragment.count * screened.lost_ms() / goal.lost_ms;
}

/// Times again those that seem slower, and gathers them by their functions.
std::vector<SlowCalls> causes_among(const std::vector<Screened>& all, const SearchGoal& goal) {
  constexpr double kNoticeableShare = 0.01;
  constexpr std::size_t kMostCauses = 3;
  std::vector<Fragment> suspects;
  for (const auto& screened : all) {
    if (is_slower(screened, goal) && share_of(screened, goal) >= kNoticeableShare)
      suspects.push_back(screened.fragment);
  }
  std::map<std::string, SlowCalls> by_function;
  for (const auto& screened : goal.screen(suspects, kRoundsToAccept)) {
    if (!is_slower(screened, goal)) continue;
    SlowCalls& cause = by_function[screened.fragment.name()];
    if (share_of(screened, goal) > share_of(cause.worst, goal)) cause.worst = screened;
    cause.share += share_of(screened, goal);
  }
  auto causes = mapped(by_function, [](const auto& entry) { return entry.second; });
  sort_descending(causes, &SlowCalls::share);
  while (causes.size() > 1 &&
         (causes.size() > kMostCauses || causes.back().share < kLeastShareOfCause))
    causes.pop_back();
  return causes;
}

double elements_of(const Fragment& fragment) {
  return sum_of(fragment.inputs(),
                [](const auto& input) { return elements_in(input.tensor.value().shape); });
}

Fragment with_tensors(Fragment fragment, void (*edit)(TensorForm&)) {
  for (auto& call : fragment.calls) {
    for (auto& input : call.inputs) {
      if (input.tensor) edit(*input.tensor);
    }
  }
  return fragment;
}

/// Each differs from it by one thing that is left out.
std::vector<Fragment> simpler_variants(const Fragment& fragment) {
  constexpr std::size_t kMostParts = 8;
  const std::size_t calls = fragment.calls.size();
  std::vector<Fragment> variants;
  if (calls > 2) {
    variants.push_back(fragment.without(0, calls / 2));
    variants.push_back(fragment.without(calls / 2, calls));
  }
  // Each variant of compiled code takes long to compile.
  const std::size_t part = 1 + (calls - 1) / (fragment.compile.empty() ? kMostParts : 4);
  for (std::size_t first = 0; first < calls && calls > 1; first += part)
    variants.push_back(fragment.without(first, first + part));
  variants.emplace_back(fragment).pass = Fragment::Pass::forward;
  variants.push_back(
      with_tensors(variants.back(), [](TensorForm& tensor) { tensor.requires_grad = false; }));
  variants.push_back(with_tensors(fragment, [](TensorForm& tensor) { tensor.strides.clear(); }));
  if (fragment.is_of_library()) {
    for (auto& call : variants.emplace_back(fragment).calls) call.is_setup = true;
    variants.back().calls.back().is_setup = false;
  }
  variants.emplace_back(fragment).context.clear();
  variants.emplace_back(fragment).compile.clear();
  variants.emplace_back(fragment).settings.clear();
  for (const auto& [key, value] : fragment.settings)
    variants.emplace_back(fragment).settings.erase(key);
  Fragment& fixed = variants.emplace_back(fragment);
  fixed.shortest = fixed.longest = 0;
  for (auto& call : fixed.calls) {
    for (auto& input : call.inputs) input.varying_axes.clear();
  }
  return variants;
}

std::size_t parts_in(const Fragment& fragment) {
  const auto tensors =
      mapped(fragment.inputs(), [](const auto& one) { return one.tensor.value(); });
  const auto has_layout = [](const TensorForm& tensor) { return !tensor.strides.empty(); };
  const std::array<bool, 6> extras = {fragment.pass != Fragment::Pass::forward,
                                      any_of(tensors, needs_gradient),
                                      any_of(tensors, has_layout),
                                      !fragment.context.empty(),
                                      !fragment.compile.empty(),
                                      fragment.longest > 0};
  return fragment.calls.size() + fragment.settings.size() +
         std::count(extras.begin(), extras.end(), true);
}

std::vector<Fragment> smaller_variants(const Fragment& fragment) {
  // Shorter axes are kernels, heads and the like, and numbers this small may be anything.
  constexpr std::int64_t kShortestHalved = 8;
  constexpr std::size_t kMostSizes = 6;
  std::vector<Fragment> variants;
  const auto sizes = fragment.sizes();
  std::size_t tried = 0;
  for (auto size = sizes.rbegin(); size != sizes.rend() && tried++ < kMostSizes; ++size) {
    for (const std::int64_t divisor : {2, 8}) {
      if (*size >= kShortestHalved && *size / divisor > 1)
        variants.push_back(fragment.resized(*size, *size / divisor));
    }
  }
  return variants;
}

/// Moves to the least of the variants that hold, until none does.
template <class Holds, class Size>
Screened descend(Screened best, const SearchGoal& goal, int most_steps,
                 std::vector<Fragment> (*variants_of)(const Fragment&), const Holds& holds,
                 const Size& size_of) {
  std::set<std::string> tried = {best.fragment.key()};
  for (int step = 0; step < most_steps; ++step) {
    std::vector<Fragment> variants;
    for (auto& variant : variants_of(best.fragment)) {
      if (variant.is_whole() && tried.insert(variant.key()).second)
        variants.push_back(std::move(variant));
    }
    std::optional<Screened> least;
    for (const auto& screened : goal.screen(variants, kRoundsToAccept)) {
      if (is_slower(screened, goal) && holds(screened) &&
          (!least || size_of(screened) < size_of(*least)))
        least = screened;
    }
    if (!least) break;
    best = *least;
  }
  return best;
}

}  // namespace

double share_of_all(const std::vector<SlowCalls>& causes) {
  return sum_of(causes, &SlowCalls::share);
}

std::vector<SlowCalls> slow_ops(const Recording& recording, const SearchGoal& goal) {
  constexpr std::size_t kMostScreened = 300;
  std::vector<Fragment> fragments = distinct_ops(recording);
  sort_descending(fragments, [](const auto& item) { return item.count * elements_of(item); });
  fragments.resize(std::min(fragments.size(), kMostScreened));
  const std::vector<Screened> alone = goal.screen(fragments, 1);
  std::vector<SlowCalls> causes = causes_among(alone, goal);
  if (share_of_all(causes) >= kLeastShareReduced) return causes;
  // The candidate's layouts were recorded, so an op that they slow is long on both sides.
  std::vector<Fragment> long_ones;
  for (const auto& [fragment, base_ms, candidate_ms] : alone) {
    if (fragment.count * candidate_ms >= kLeastShareOfCause / 3 * goal.lost_ms)
      long_ones.push_back(fragment);
  }
  // A disturbed round of the base hides a slowdown, so they get a second chance by themselves.
  const std::vector<SlowCalls> again = causes_among(goal.screen(long_ones, 1), goal);
  if (share_of_all(again) > share_of_all(causes)) causes = again;
  if (share_of_all(causes) >= kLeastShareReduced) return causes;
  const auto is_compiled = [](const Fragment& fragment) { return !fragment.compile.empty(); };
  remove_where(long_ones, is_compiled);
  std::vector<SlowCalls> together =
      causes_among(goal.screen(with_producers(long_ones, recording), 1), goal);
  // These overlap, so their shares cannot be added.
  together.resize(std::min<std::size_t>(together.size(), 1));
  return share_of_all(together) > share_of_all(causes) ? together : causes;
}

std::vector<SlowCalls> slow_library_calls(const Recording& recording, const SearchGoal& goal) {
  constexpr std::size_t kMostScreened = 8;
  std::vector<Fragment> fragments = distinct_library_calls(recording);
  fragments.resize(std::min(fragments.size(), kMostScreened));
  return causes_among(goal.screen(fragments, 1), goal);
}

Screened simplified(Screened slow, const SearchGoal& goal, double found_share) {
  constexpr int kMostSteps = 12;
  const double needed = found_share < kLeastShareReduced ? 0 : kLeastShareReduced / found_share;
  const double least_ms = std::max(kShareKept, needed) * slow.lost_ms();
  // What costs little goes first, since at the edge noise would keep even what costs nothing.
  const double ample_ms = (least_ms + slow.lost_ms()) / 2;
  return descend(
      std::move(slow), goal, kMostSteps, simpler_variants,
      [&](const Screened& variant) { return variant.lost_ms() >= least_ms; },
      [&](const Screened& variant) {
        return std::tuple(variant.lost_ms() < ample_ms, parts_in(variant.fragment),
                          variant.base_ms);
      });
}

Screened shrunk(Screened slow, const SearchGoal& goal) {
  constexpr int kMostSteps = 3;
  // In less, the cost of a call from Python would blur the ratio.
  constexpr double kShortestMs = 0.05;
  const double least_ratio = 1 + kShareKept * (slow.ratio() - 1);
  if (!slow.fragment.compile.empty()) return slow;
  return descend(
      slow, goal, kMostSteps, smaller_variants,
      [&](const Screened& variant) {
        return variant.ratio() >= least_ratio && variant.base_ms >= kShortestMs &&
               variant.candidate_ms < kShareKept * slow.candidate_ms;
      },
      [](const Screened& variant) { return variant.candidate_ms; });
}

}  // namespace perfrepro
