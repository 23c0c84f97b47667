#include "ops/reduce/recording.hpp"

#include <deque>
#include <nlohmann/json.hpp>

namespace perfrepro {
namespace {

CallInput read_call_input(const JsonNode& node) {
  CallInput input{node.at("value").integer()};
  if (const auto form = node.find("form")) input.tensor = read_argument(*form).tensor;
  if (const auto seen = node.find("pattern")) {
    const IndexPattern pattern = read_index_pattern(*seen);
    if (pattern.differs_from_random(input.tensor.value())) input.pattern = pattern;
  }
  return input;
}

RecordedCall read_recorded_call(const JsonNode& node) {
  RecordedCall call{node.at("function").text(), node.at("code").text()};
  call.inputs = mapped(node.items_of("inputs"), read_call_input);
  call.outputs = node.raw().at("outputs").get<std::vector<int>>();
  call.differentiable = node.raw().value("differentiable", std::vector<int>{});
  if (!node.text_of("cpp").empty()) call.cpp = split(node.text_of("cpp"), '\n');
  call.context = node.text_of("context");
  call.compile = node.text_of("compile");
  call.imports = node.texts_of("imports");
  call.packages = node.texts_of("packages");
  call.ms = node.number_of("ms").value_or(0);
  call.region = node.raw().value("region", 0);
  call.unpacks = node.flag_of("unpacks");
  call.mutates = node.flag_of("mutates");
  call.is_setup = node.flag_of("is_setup");
  return call;
}

Fragment fragment_of(std::vector<RecordedCall> calls, const Recording& recording) {
  Fragment fragment{std::move(calls), Fragment::Pass::both};
  fragment.context = fragment.calls.back().context;
  fragment.compile = fragment.calls.back().compile;
  fragment.settings = recording.settings;
  fragment.count = 1 / recording.case_calls;
  if (!recording.has_backward || fragment.results().empty())
    fragment.pass = Fragment::Pass::forward;
  return fragment;
}

std::vector<Fragment> merged_if_alike(const std::vector<Fragment>& fragments) {
  std::vector<Fragment> distinct;
  std::map<std::string, std::size_t> places;
  for (const auto& fragment : fragments) {
    const auto [place, is_new] = places.try_emplace(fragment.key(), distinct.size());
    if (is_new) {
      distinct.push_back(fragment);
    } else {
      distinct[place->second].count += fragment.count;
      distinct[place->second].calls.back().ms += fragment.calls.back().ms;
    }
  }
  return distinct;
}

Fragment varying(Fragment longest, std::int64_t least, std::int64_t most) {
  longest.shortest = least;
  longest.longest = most;
  for (auto& call : longest.calls) {
    for (auto& input : call.inputs) {
      TensorForm& tensor = input.tensor.value();
      for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        if (tensor.shape[axis] == most) input.varying_axes.push_back(static_cast<int>(axis));
      }
    }
  }
  return longest;
}

std::vector<Fragment> with_varying_lengths(const std::vector<Fragment>& fragments) {
  constexpr std::size_t kFewestLengths = 5;
  // A length that no call has.
  constexpr std::int64_t kAnyLength = 1'000'003;
  std::map<std::string, std::map<std::int64_t, std::size_t>> families;
  for (std::size_t index = 0; index < fragments.size(); ++index) {
    for (const auto size : fragments[index].sizes()) {
      Fragment any = fragments[index].resized(size, kAnyLength);
      // A length that its code names, as in a view, cannot vary.
      for (std::size_t call = 0; call < any.calls.size(); ++call)
        any.calls[call].code = fragments[index].calls[call].code;
      families[any.key()][size] = index;
    }
  }
  std::vector<Fragment> found;
  std::set<std::size_t> merged;
  for (const auto& [key, members] : families) {
    const auto is_merged = [&](const auto& member) { return merged.count(member.second) > 0; };
    if (members.size() < kFewestLengths || any_of(members, is_merged)) continue;
    const auto& [most, longest] = *members.rbegin();
    Fragment& family =
        found.emplace_back(varying(fragments[longest], members.begin()->first, most));
    family.count = 0;
    for (const auto& [size, index] : members) {
      family.count += fragments[index].count;
      merged.insert(index);
    }
  }
  for (std::size_t index = 0; index < fragments.size(); ++index) {
    if (merged.count(index) == 0) found.push_back(fragments[index]);
  }
  return found;
}

using Producers = std::map<int, std::size_t>;

Producers producers_in(const Recording& recording) {
  Producers producers;
  for (std::size_t index = 0; index < recording.calls.size(); ++index) {
    for (const int output : recording.calls[index].outputs) producers[output] = index;
  }
  return producers;
}

/// The nearest calls that lead to one, and that call, in their order.
std::vector<RecordedCall> slice_to(std::size_t last, std::size_t most, const Recording& recording,
                                   const Producers& producers) {
  std::set<std::size_t> kept = {last};
  for (std::deque<std::size_t> open = {last}; !open.empty(); open.pop_front()) {
    for (const auto& input : recording.calls[open.front()].inputs) {
      const auto producer = producers.find(input.value);
      if (producer == producers.end() || kept.size() == most) continue;
      const RecordedCall& call = recording.calls[producer->second];
      const RecordedCall& own = recording.calls[last];
      if ((call.is_setup || call.context == own.context) && call.compile == own.compile &&
          kept.insert(producer->second).second)
        open.push_back(producer->second);
    }
  }
  return mapped(kept, [&](std::size_t index) { return recording.calls[index]; });
}

}  // namespace

Recording read_recording(const JsonNode& process, double case_calls) {
  return {mapped(process.items_of("calls"), read_recorded_call), process.flag_of("has_backward"),
          case_calls, process.texts_of("left_out")};
}

std::vector<Fragment> distinct_ops(const Recording& recording) {
  std::vector<Fragment> all;
  const auto& calls = recording.calls;
  for (auto first = calls.begin(); first != calls.end();) {
    auto end = first + 1;
    while (first->region > 0 && end != calls.end() && end->region == first->region) ++end;
    all.push_back(fragment_of({first, end}, recording));
    first = end;
  }
  return with_varying_lengths(merged_if_alike(all));
}

std::vector<Fragment> with_producers(const std::vector<Fragment>& singles,
                                     const Recording& recording) {
  constexpr std::size_t kLongestSlice = 8;
  const Producers producers = producers_in(recording);
  std::map<std::string, double> counts;
  for (const auto& call : recording.calls) counts[call.function] += 1 / recording.case_calls;
  std::vector<Fragment> chains;
  for (const auto& single : singles) {
    const std::vector<int>& outputs = single.calls.back().outputs;
    const std::size_t last = producers.at(max_of(outputs));
    Fragment& chain = chains.emplace_back(
        fragment_of(slice_to(last, kLongestSlice, recording, producers), recording));
    // Calls that look like the last may come after others, so the rarest function bounds the count.
    chain.count = single.count;
    for (const auto& call : chain.calls) chain.count = std::min(chain.count, counts[call.function]);
  }
  return chains;
}

std::vector<Fragment> distinct_library_calls(const Recording& recording) {
  // An object that each call changes would bring all the calls before it along.
  constexpr std::size_t kLongestSlice = 60;
  const Producers producers = producers_in(recording);
  std::vector<Fragment> all;
  for (std::size_t index = 0; index < recording.calls.size(); ++index) {
    if (recording.calls[index].is_setup) continue;
    Fragment fragment =
        fragment_of(slice_to(index, kLongestSlice, recording, producers), recording);
    for (std::size_t place = fragment.calls.size() - 1; place-- > 0;) {
      const RecordedCall& call = fragment.calls[place];
      if (call.mutates && call.code == fragment.calls.back().code)
        fragment = fragment.without(place, place + 1);
    }
    if (fragment.is_whole()) all.push_back(fragment);
  }
  all = merged_if_alike(all);
  sort_descending(all, [](const auto& item) { return item.calls.back().ms; });
  return all;
}

}  // namespace perfrepro
