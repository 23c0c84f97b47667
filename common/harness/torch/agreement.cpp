#include "agreement.hpp"

#include <algorithm>
#include <cmath>

namespace perfrepro::detail {
namespace {

double scalar_of(const at::Tensor& tensor) { return tensor.item().toDouble(); }

std::string shape_of(const at::Tensor& tensor) {
  return tensor.defined() ? c10::str(tensor.sizes()) : "undefined";
}

double error_relative_to(double error, double size) { return error == 0 ? 0 : error / size; }

}  // namespace

double allowed_error(const Trial& trial) {
  const auto settings = trial.settings.values();
  const bool tf32 = trial.device.is_cuda() &&
                    (settings.at("cudnn.tf32") == "on" || settings.at("matmul.tf32") == "on");
  // Ten times the rounding error of the short formats. Float32 gets more, for its long sums and
  // for Winograd and FFT convolutions.
  const at::ScalarType dtype = trial.settings.dtype();
  double allowed = 1e-10;
  if (dtype == at::kFloat) allowed = 1e-4;
  if (dtype == at::kHalf || (dtype == at::kFloat && tf32)) allowed = 5e-3;
  if (dtype == at::kBFloat16) allowed = 4e-2;
  return allowed;
}

Difference compare_outputs(const Tensors& outputs, const Tensors& expected, double allowed,
                           std::size_t kinks_from) {
  const auto mismatch = [&](const auto&... words) {
    return Difference{0, allowed, c10::str(words...)};
  };
  if (outputs.empty()) return mismatch("the body returned no tensor to check");
  if (outputs.size() != expected.size()) {
    return mismatch(outputs.size(), " outputs, but the reference has ", expected.size());
  }
  Difference worst{0, allowed};
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    if (!outputs[index].defined() || shape_of(outputs[index]) != shape_of(expected[index])) {
      return mismatch("output ", index, " is ", shape_of(outputs[index]), ", but the reference is ",
                      shape_of(expected[index]));
    }
    if (outputs[index].numel() == 0) continue;
    const at::Tensor wanted = expected[index].to(outputs[index].device(), at::kDouble);
    const at::Tensor gap = outputs[index].to(at::kDouble) - wanted;
    const double gap_norm = scalar_of(gap.norm());
    if (!std::isfinite(gap_norm))
      return mismatch("output ", index, " or its reference holds NaN or infinity");

    Difference own{error_relative_to(gap_norm, scalar_of(wanted.norm())), allowed};
    if (index >= kinks_from) {
      own.allowed_error = 2 * std::sqrt(allowed);
    } else {
      // One bad value hides in a norm, so a tenth of the worst element's error counts too.
      own.error = std::max(
          own.error,
          error_relative_to(scalar_of(gap.abs().max()), scalar_of(wanted.abs().max())) / 10);
    }
    if (!std::isfinite(own.error)) return mismatch("output ", index, " should be all zeros");
    if (own.error / own.allowed_error > worst.error / worst.allowed_error) worst = own;
  }
  return worst;
}

void describe_outputs(const Tensors& outputs, const Trial& trial, OutputSink& sink) {
  constexpr std::int64_t kSampledValues = 256;
  const auto first = std::find_if(outputs.begin(), outputs.end(),
                                  [](const auto& output) { return output.defined(); });
  if (first == outputs.end() || first->layout() != at::kStrided || first->is_quantized()) return;
  const at::Tensor flat = first->detach().reshape({-1});
  const at::Tensor values = flat.slice(0, 0, flat.numel(), flat.numel() / kSampledValues | 1)
                                .to(at::Device(at::kCPU), at::kDouble)
                                .contiguous();
  sink.add_tensor(shape_of(*first).c_str(), static_cast<const double*>(values.data_ptr()),
                  values.numel(),
                  first->is_cuda() || first->element_size() < 4 || !first->is_floating_point(),
                  values.mul(0).equal(at::zeros_like(values)));
  // Each set-up begins with seed 0, so a stream that has moved on has been drawn from.
  const auto draw = [&] { return at::rand({2}, values.options().device(trial.device)); };
  const at::Tensor next = draw();
  at::manual_seed(0);
  if (!next.equal(draw())) sink.note_random(nullptr, 0);
}

}  // namespace perfrepro::detail
