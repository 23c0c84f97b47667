#include "ops/profile/profile.hpp"

#include <unordered_map>
#include <utility>

#include "harness/include/perfrepro/detail/backend.hpp"
#include "ops/profile/grouping.hpp"
#include "ops/profile/op_names.hpp"
#include "support/statistics.hpp"

namespace perfrepro {
namespace {

using OpKey = std::pair<std::string, std::string>;

/// Tells how long the GPU worked between two moments.
class BusyClock {
 public:
  explicit BusyClock(const std::vector<DeviceEvent>& by_time) {
    for (const auto& work : by_time) {
      const double end = work.start + work.duration;
      if (!spans_.empty() && work.start <= spans_.back().end) {
        spans_.back().end = std::max(spans_.back().end, end);
      } else {
        spans_.push_back({work.start, end, until(work.start)});
      }
    }
  }

  [[nodiscard]] double idle_during(const HostEvent& event) const {
    return std::max(0.0,
                    event.duration - (until(event.start + event.duration) - until(event.start)));
  }

 private:
  struct Busy {
    double start;
    double end;
    double before;
  };

  [[nodiscard]] double until(double time) const {
    const auto later = std::partition_point(spans_.begin(), spans_.end(),
                                            [&](const Busy& span) { return span.start < time; });
    if (later == spans_.begin()) return 0;
    const Busy& last = *std::prev(later);
    return last.before + std::min(time, last.end) - last.start;
  }

  std::vector<Busy> spans_;
};

/// For each call that counts, its weight.
std::map<const HostEvent*, double> weigh_calls(const std::vector<const HostEvent*>& calls,
                                               const ProfileRequest& request) {
  std::map<std::string, std::vector<const HostEvent*>> by_case;
  for (const auto* call : calls)
    by_case[call->name->substr(std::string_view(kCallMarker).size())].push_back(call);
  std::map<const HostEvent*, double> weights;
  for (auto& [name, own] : by_case) {
    if (request.weights.count(name) == 0) continue;
    sort_by(own, [](auto* item) { return item->duration; });
    own.resize((own.size() + 1) / 2);
    for (const auto* call : own)
      weights[call] = request.weights.at(name) / static_cast<double>(own.size());
  }
  return weights;
}

/// What recording one op adds, in microseconds. It would make a loop of tiny ops look like the
/// cause.
double cost_of_recording(const std::vector<HostEvent>& host) {
  Numbers spacings;
  for (std::uint32_t index = 0; index < host.size(); ++index) {
    if (*host[index].name != detail::kEmptyOps) continue;
    for (auto inner = index + 2; inner < host[index].end; ++inner)
      spacings.push_back(host[inner].start - host[inner - 1].start);
  }
  return spacings.empty() ? 0 : median(spacings);
}

void add_to_part(ProfiledOp& op, const std::string& name, double count, double ms) {
  OpPart& part = op.parts[name];
  if (part.name.empty()) part.name = name;
  part.count += count;
  part.ms += ms;
}

void add_kernel(ProfiledOp& op, const DeviceEvent& work, double weight) {
  add_to_part(op, lasting_kernel_name(*work.name), weight, weight * work.duration / 1e3);
  op.launches += weight;
  op.device_ms += weight * work.duration / 1e3;
}

/// The time of any other event inside an op is the op's own.
bool is_own_part(const std::string& name) {
  return starts_with(name, "aten::") || starts_with(name, "cpp_fused") || name == kGuardCheck;
}

/// While it works, an op's `ms` holds the host's time on a CPU and the GPU's idle time on a GPU.
class Profiler {
 public:
  Profiler(const Trace& trace, const ProfileRequest& request)
      : trace_(trace),
        request_(request),
        recording_(request.on_gpu ? 0 : cost_of_recording(trace.host)),
        clock_(trace.device) {
    for (const auto& work : trace.device) work_by_launcher_.emplace(work.launcher, &work);
  }

  Profile run() {
    const auto calls = traced_calls(trace_);
    const auto weights = weigh_calls(calls, request_);
    ProfiledOp& outside = ops_[{kOutsideOps, ""}] = {kOutsideOps, ""};
    for (const auto& [call, weight] : weights) outside.ms += weight * host_ms(*call);
    for (std::uint32_t index = 0; index < trace_.host.size();) {
      const HostEvent& event = trace_.host[index];
      if (event.kind == HostEvent::Kind::annotation && !is_compiled(event)) {
        ++index;
        continue;
      }
      const auto found = weights.find(call_at(calls, event.start));
      const double weight = request_.steps           ? 1 / *request_.steps
                            : found == weights.end() ? 0
                                                     : found->second;
      if (weight > 0) {
        ProfiledOp& op = event.kind == HostEvent::Kind::cuda_call ? outside : op_at(index, weight);
        add_inside(op, index, weight);
        const double recording_ms = recording_ * (event.end - index - 1) / 1e3;
        op.ms += weight * std::max(host_ms(event) - recording_ms, 0.0);
        outside.ms -= weight * (host_ms(event) + recording_ / 1e3);
      }
      index = event.end;
    }
    for (const auto& work : trace_.device) {
      if (request_.steps && request_.on_gpu && work.launcher == kNoEvent)
        add_kernel(outside, work, 1 / *request_.steps);
    }
    outside.ms = std::max(outside.ms, 0.0);
    outside.waits = 0;  // those of the harness
    return finish();
  }

 private:
  [[nodiscard]] double host_ms(const HostEvent& event) const {
    return (request_.on_gpu ? clock_.idle_during(event) : event.duration) / 1e3;
  }

  [[nodiscard]] std::uint32_t outermost_op(std::uint32_t index) const {
    std::uint32_t found = index;
    for (; index != kNoEvent; index = trace_.host[index].parent) {
      if (trace_.host[index].kind == HostEvent::Kind::op || is_compiled(trace_.host[index]))
        found = index;
    }
    return found;
  }

  ProfiledOp& op_at(std::uint32_t index, double weight) {
    const HostEvent& event = trace_.host[index];
    const bool backward = is_backward(event);
    const bool has_forward = backward && event.forward != kNoEvent;
    const std::uint32_t source = has_forward ? outermost_op(event.forward)
                                 : backward  ? backward_function(trace_.host, index)
                                             : index;
    const HostEvent& named = trace_.host[source];
    auto [call, is_unread] = calls_.try_emplace(named.details);
    if (is_unread) call->second = read_op_call(*named.details);
    const std::string name = is_compiled(named)         ? kCompiledRegion
                             : backward && !has_forward ? plain_backward_name(backward_name(named))
                                                        : *named.name;
    const OpKey key = {name + (backward ? " backward" : ""),
                       call->second && !is_compiled(named) && !request_.ignores_shapes
                           ? shapes_text(call->second->arguments)
                           : ""};
    auto [entry, is_new] = ops_.try_emplace(key);
    ProfiledOp& op = entry->second;
    if (is_new) {
      std::tie(op.name, op.shapes) = key;
      op.op = aten_name(named);
      op.call = call->second;
      op.is_backward = backward;
      if (op.call && !named.has_backward)
        for_each_tensor(op.call->arguments,
                        [](TensorForm& tensor) { tensor.requires_grad = false; });
    }
    // One forward op may leave several backward functions, which follow each other.
    if (!has_forward || std::exchange(last_forward_, source) != source) op.count += weight;
    return op;
  }

  void add_inside(ProfiledOp& op, std::uint32_t index, double weight) const {
    const auto add_part = [&](const std::string& name, double count, double microseconds) {
      add_to_part(op, name, weight * count, weight * microseconds / 1e3);
    };
    const auto part_name = [&](const HostEvent& event) {
      return is_own_part(*event.name) ? lasting_kernel_name(*event.name) : op.name;
    };
    for (auto inner = index; inner < trace_.host[index].end; ++inner) {
      const HostEvent& event = trace_.host[inner];
      const bool is_aten = starts_with(*event.name, "aten::");
      if (*event.name == kGuardCheck) op.guard_ms += weight * event.duration / 1e3;
      if (is_aten && inner > index) op.inner_ops.insert(*event.name);
      if (!request_.on_gpu) {
        // Old releases record an op again as it passes from autograd to its kernel.
        const bool is_new_call = inner == index || (is_own_part(*event.name) &&
                                                    trace_.host[event.parent].name != event.name);
        add_part(part_name(event), is_new_call ? 1 : 0, event.duration);
        if (inner == index) continue;
        // About half of the recording falls inside the op's own span.
        add_part(part_name(event), 0, -recording_ / 2);
        add_part(part_name(trace_.host[event.parent]), 0, -event.duration - recording_ / 2);
      } else if (event.kind == HostEvent::Kind::cuda_call) {
        if (includes(*event.name, "Synchronize")) op.waits += weight;
        for (auto [work, end] = work_by_launcher_.equal_range(inner); work != end; ++work)
          add_kernel(op, *work->second, weight);
      }
    }
  }

  Profile finish() {
    const double idle = sum_of(ops_, [](const auto& entry) { return entry.second.ms; });
    Profile profile{request_.on_gpu, {}};
    for (auto& [key, op] : ops_) {
      // Waits that the traced calls did not show, such as a rare one for data, are no op's.
      const double unseen = op.name == kOutsideOps ? std::max(request_.idle_ms - idle, 0.0) : 0;
      if (request_.on_gpu)
        op.ms = op.device_ms + unseen +
                (idle > request_.idle_ms ? op.ms * request_.idle_ms / idle : op.ms);
      for (auto& [name, part] : op.parts) part.ms = std::max(part.ms, 0.0);
      op.call_ms = op.count > 0 ? op.ms / op.count : 0;
      profile.ops.push_back(std::move(op));
    }
    if (!request_.steps) join_changing_shapes(profile.ops);
    return median_profile({profile});
  }

  const Trace& trace_;
  const ProfileRequest& request_;
  double recording_;
  BusyClock clock_;
  std::unordered_multimap<std::uint32_t, const DeviceEvent*> work_by_launcher_;
  std::unordered_map<const std::string*, std::optional<OpCall>> calls_;
  std::map<OpKey, ProfiledOp> ops_;
  std::uint32_t last_forward_ = kNoEvent;
};

}  // namespace

bool ProfiledOp::involves(std::string_view word) const {
  const auto holds_it = [&](const std::string& text) { return includes(lower_case(text), word); };
  return holds_it(name) || any_of(inner_ops, holds_it);
}

void ProfiledOp::add(const ProfiledOp& other) {
  for (const auto figure :
       {&ProfiledOp::ms, &ProfiledOp::least_ms, &ProfiledOp::most_ms, &ProfiledOp::device_ms,
        &ProfiledOp::guard_ms, &ProfiledOp::launches, &ProfiledOp::waits}) {
    this->*figure += other.*figure;
  }
  for (const auto& [key, part] : other.parts) add_to_part(*this, key, part.count, part.ms);
  inner_ops.insert(other.inner_ops.begin(), other.inner_ops.end());
}

double Profile::total_ms() const { return sum_of(ops, &ProfiledOp::ms); }

Profile profile_of(const Trace& trace, const ProfileRequest& request) {
  return Profiler(trace, request).run();
}

Profile profile_of_kernels(const Trace& trace, double steps) {
  std::map<std::string, ProfiledOp> kernels;
  for (const auto& work : trace.device)
    add_kernel(kernels[lasting_kernel_name(*work.name)], work, 1 / steps);
  Profile profile{true, {}};
  for (const auto& [name, kernel] : kernels) {
    ProfiledOp& op = profile.ops.emplace_back(kernel);
    op.name = name;
    op.count = op.launches;
    op.ms = op.device_ms;
  }
  return median_profile({profile});
}

Profile median_profile(const std::vector<Profile>& processes) {
  std::map<OpKey, std::vector<const ProfiledOp*>> views;
  for (const auto& process : processes) {
    for (const auto& op : process.ops) views[{op.name, op.shapes}].push_back(&op);
  }
  Profile profile{processes.at(0).on_gpu, {}};
  for (auto& [key, seen] : views) {
    sort_by(seen, [](auto* item) { return item->ms; });
    // A process that did not run the op took no time for it.
    const std::size_t absent = processes.size() - seen.size();
    if (absent > processes.size() / 2) continue;
    profile.ops.push_back(*seen[processes.size() / 2 - absent]);
    profile.ops.back().least_ms = absent > 0 ? 0 : seen.front()->ms;
    profile.ops.back().most_ms = seen.back()->ms;
  }
  sort_descending(profile.ops, [](const auto& item) { return item.ms; });
  return profile;
}

}  // namespace perfrepro
