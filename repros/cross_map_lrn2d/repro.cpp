#include <perfrepro/normalization.hpp>

#include "cudnn_lrn.hpp"

namespace {

namespace lrn = perfrepro::lrn;
using perfrepro::Test;

/// Times do not depend on values, but at unit scale an alpha of 1e-4 does so little that returning
/// the input would pass the check. This scale gives it the effect of 0.09.
at::Tensor make_input(Test& test, std::int64_t channels, std::int64_t side) {
  return test.randn({100, channels, side, side}, /*deviation=*/30);
}

/// The definition, in float64. CrossMapLRN2d is no reference: it departs from it slightly.
at::Tensor by_definition(const at::Tensor& input) {
  const auto squares =
      at::constant_pad_nd(input * input, {0, 0, 0, 0, lrn::kSize / 2, lrn::kSize / 2});
  auto window = squares.narrow(1, 0, input.size(1));
  for (std::int64_t shift = 1; shift < lrn::kSize; ++shift) {
    window = window + squares.narrow(1, shift, input.size(1));
  }
  return input / at::pow(window * (lrn::kAlpha / lrn::kSize) + lrn::kOffset, lrn::kBeta);
}

perfrepro::Tensors gradient_by_definition(const at::Tensor& input, const at::Tensor& upstream) {
  auto wide = input.detach().to(at::kDouble);
  wide.set_requires_grad(true);
  return perfrepro::gradients(by_definition(wide), {wide}, upstream.to(at::kDouble));
}

void forward(Test& test, lrn::Layer layer, std::int64_t channels, std::int64_t side) {
  const auto input = make_input(test, channels, side);
  const auto body = [&] { return layer(input); };
  if (layer == lrn::cross_map) {
    lrn::name_cure(test, c10::str("local_response_norm_forward_", channels, "x", side, "x", side));
    test.measure(body);
  } else {
    test.measure(body, [&] { return by_definition(input.to(at::kDouble)); });
  }
}

void backward(Test& test, lrn::Layer layer, std::int64_t channels, std::int64_t side) {
  auto input = make_input(test, channels, side);
  input.set_requires_grad(true);
  const auto upstream = test.randn(input.sizes());
  const auto output = layer(input);
  const auto body = [&] { return perfrepro::gradients(output, {input}, upstream); };
  if (layer == lrn::cross_map) {
    lrn::name_cure(test, c10::str("local_response_norm_backward_", channels, "x", side, "x", side));
    test.measure(body);
  } else {
    test.measure(body, [&] { return gradient_by_definition(input, upstream); });
  }
}

void cudnn_forward(Test& test, std::int64_t channels, std::int64_t side) {
  test.require_gpu("it calls cuDNN");
  const auto input = make_input(test, channels, side).contiguous();
  const CudnnLrn layer(input);
  test.count_work(/*flops=*/0, /*bytes=*/2.0 * sizeof(float) * static_cast<double>(input.numel()));
  test.measure([&] { return layer.forward(input); },
               [&] { return by_definition(input.to(at::kDouble)); });
}

void cudnn_backward(Test& test, std::int64_t channels, std::int64_t side) {
  test.require_gpu("it calls cuDNN");
  const auto input = make_input(test, channels, side).contiguous();
  const auto upstream = test.randn(input.sizes()).contiguous();
  const CudnnLrn layer(input);
  const auto output = layer.forward(input);
  test.count_work(/*flops=*/0, /*bytes=*/4.0 * sizeof(float) * static_cast<double>(input.numel()));
  test.measure([&] { return layer.backward(input, output, upstream); },
               [&] { return gradient_by_definition(input, upstream); });
}

}  // namespace

PERFREPRO_CASE(forward_96x26x26, test) { forward(test, lrn::cross_map, 96, 26); }
PERFREPRO_CASE(backward_96x26x26, test) { backward(test, lrn::cross_map, 96, 26); }
PERFREPRO_CASE(forward_256x12x12, test) { forward(test, lrn::cross_map, 256, 12); }
PERFREPRO_CASE(backward_256x12x12, test) { backward(test, lrn::cross_map, 256, 12); }

PERFREPRO_CASE(local_response_norm_forward_96x26x26, test) {
  forward(test, lrn::local_response_norm, 96, 26);
}
PERFREPRO_CASE(local_response_norm_backward_96x26x26, test) {
  backward(test, lrn::local_response_norm, 96, 26);
}
PERFREPRO_CASE(local_response_norm_forward_256x12x12, test) {
  forward(test, lrn::local_response_norm, 256, 12);
}
PERFREPRO_CASE(local_response_norm_backward_256x12x12, test) {
  backward(test, lrn::local_response_norm, 256, 12);
}

PERFREPRO_CASE(cudnn_forward_96x26x26, test) { cudnn_forward(test, 96, 26); }
PERFREPRO_CASE(cudnn_backward_96x26x26, test) { cudnn_backward(test, 96, 26); }
PERFREPRO_CASE(cudnn_forward_256x12x12, test) { cudnn_forward(test, 256, 12); }
PERFREPRO_CASE(cudnn_backward_256x12x12, test) { cudnn_backward(test, 256, 12); }
