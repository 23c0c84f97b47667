#include "ops/profile/diagnosis.hpp"

#include <fmt/format.h>

#include "ops/profile/grouping.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

/// The time of the kernels whose names hold one of these words.
double time_in_kernels(const ProfiledOp& op, const Strings& words) {
  double ms = 0;
  for (const auto& [name, part] : op.parts) {
    const std::string lowered = lower_case(name);
    if (any_of(words, [&](const auto& word) { return includes(lowered, word); })) ms += part.ms;
  }
  return ms;
}

/// Why the GPU idles, where it does so for over a tenth of the time.
Strings diagnose_idling(double launches, double waits, double device_ms, double ms) {
  // Where every few launches end in a wait, the waits are the cause. A few among many are not.
  constexpr double kLaunchesBetweenWaits = 10;
  if (is_launch_bound(launches, device_ms, ms) && waits * kLaunchesBetweenWaits <= launches) {
    return {fmt::format("launch-bound: {} launches keep the GPU busy for only {} of {}",
                        format_count(launches), format_milliseconds(device_ms),
                        format_milliseconds(ms))};
  }
  if (waits < 0.5 || device_ms > 0.9 * ms) return {};
  return {fmt::format(
      "synchronising: the host waits for the GPU {} times a call, and the GPU idles for {} of {}",
      format_count(waits), format_milliseconds(ms - device_ms), format_milliseconds(ms))};
}

/// Far more idle time than its launches could take.
bool is_host_time(const ProfiledOp& op) {
  constexpr double kLongestLaunchMs = 0.2;
  const double idle = op.ms - op.device_ms;
  return op.count > 0 && idle > op.device_ms &&
         idle > kLongestLaunchMs * std::max(op.launches, op.count);
}

std::string host_time_of(const ProfiledOp& op) {
  return fmt::format("host time: the GPU idles for {} of {} while the host works inside this op{}",
                     format_milliseconds(op.ms - op.device_ms), format_milliseconds(op.ms),
                     op.shapes == kChangingShapes ? ", whose shapes keep changing, so that nothing "
                                                    "which it prepares for a shape is used again"
                                                  : "");
}

Strings diagnose_on_cpu(const ProfiledOp& op) {
  constexpr double kManyOps = 500;
  constexpr double kTinyOpMs = 0.02;
  double nested = 0;
  for (const auto& [name, part] : op.parts) nested += part.count;
  if (nested < kManyOps * std::max(op.count, 1.0) || op.ms / nested > kTinyOpMs) return {};
  return {fmt::format("dispatch-bound: it runs {} small ops, of {} each", format_count(nested),
                      format_milliseconds(op.ms / nested))};
}

}  // namespace

Strings diagnose(const ProfiledOp& op, bool on_gpu) {
  constexpr double kWorthSaying = 0.1;
  if (!on_gpu) return diagnose_on_cpu(op);
  Strings found = is_host_time(op) ? Strings{host_time_of(op)}
                                   : diagnose_idling(op.launches, op.waits, op.device_ms, op.ms);
  if (!op.involves("conv")) return found;
  const double converting = time_in_kernels(op, {"nchwtonhwc", "nhwctonchw", "tensortransform"});
  if (converting > kWorthSaying * op.device_ms) {
    found.push_back(fmt::format(
        "layout conversions: {:.0f}% of its device time goes on changing between NCHW and NHWC",
        100 * converting / op.device_ms));
  }
  const bool runs_own_kernels =
      op.involves("slow_conv") || op.involves("thnn_conv") || op.involves("conv_depthwise") ||
      time_in_kernels(op, {"native::im2col", "native::col2im", "native::vol2col", "native::vol2im",
                           "conv_depthwise"}) > 0;
  if (runs_own_kernels && !op.involves("cudnn"))
    found.emplace_back("cuDNN not used: PyTorch's own convolution kernels run in its place");
  return found;
}

Strings diagnose(const Measurement& measurement, const Profile& profile) {
  constexpr double kManyCalls = 10;
  constexpr double kNoticedMs = 50;
  const double wall = measurement.figure(Metric::wall).value_or(0);
  const double device = measurement.figure(Metric::device).value_or(0);
  const double waits = sum_of(profile.ops, [&](const auto& op) { return op.waits; });
  Strings found = diagnose_idling(measurement.launches().value_or(0), waits, device, wall);
  const double first = measurement.figure(Metric::first_call).value_or(0);
  // Where each call pays for a new shape, the first call's cost is no finding of its own.
  const bool pays_each_time =
      profile.on_gpu && !profile.ops.empty() && is_host_time(profile.ops[0]);
  if (pays_each_time) return {};
  // A command's first call holds its whole start.
  if (!measurement.notes.is_command && first > kManyCalls * wall && first - wall > kNoticedMs) {
    found.push_back(
        fmt::format("one-off first-call cost: the first call takes {} and later ones {}{}",
                    format_milliseconds(first), format_milliseconds(wall),
                    measurement.notes.compiles ? ", because it compiles" : ""));
  }
  return found;
}

}  // namespace perfrepro
