#include <cmath>

#include "compat_internal.hpp"
#include "trial.hpp"

// After ours, which bring the standard headers that old releases forget.
#include <ATen/Parallel.h>

namespace perfrepro {
namespace {

at::Tensor as_input(const at::Tensor& values, const detail::Trial& trial) {
  at::Tensor input = values.to(trial.device, trial.settings.dtype());
  if (trial.in_float64) input = input.to(at::kDouble);
  return trial.settings.channels_last() ? compat::channels_last(input) : input;
}

template <class Element>
Element* elements_of(const at::Tensor& tensor) {
  return static_cast<Element*>(tensor.data_ptr());
}

}  // namespace

at::Tensor Test::randn(at::IntArrayRef sizes, double deviation) {
  const at::Tensor values = compat::empty(sizes, at::kFloat);
  trial_.random.fill_normal(elements_of<float>(values), values.numel(), deviation);
  return as_input(values, trial_);
}

at::Tensor Test::rand(at::IntArrayRef sizes, double low, double high) {
  const at::Tensor values = compat::empty(sizes, at::kFloat);
  trial_.random.fill_uniform(elements_of<float>(values), values.numel(), low, high);
  return as_input(values, trial_);
}

at::Tensor Test::randint(std::int64_t high, at::IntArrayRef sizes) {
  if (high < 1) throw std::invalid_argument("randint needs a bound of 1 or more");
  const at::Tensor values = compat::empty(sizes, at::kLong);
  trial_.random.fill_integers(elements_of<std::int64_t>(values), values.numel(), high);
  return values.to(trial_.device, at::kLong);
}

at::TensorOptions Test::options() const {
  return compat::empty({0}, trial_.in_float64 ? at::kDouble : trial_.settings.dtype())
      .options()
      .device(trial_.device);
}

bool Test::on_gpu() const { return trial_.device.is_cuda(); }

std::int64_t Test::batch() const {
  if (trial_.batch == 0) throw std::logic_error("test.batch() needs PERFREPRO_BATCH_CASE");
  return trial_.batch;
}

void Test::prefer(const std::string& key, const std::string& value) {
  if (!trial_.settings.stack_chose(key)) require(key, value);
}

void Test::require(const std::string& key, const std::string& value) {
  trial_.settings.set(key, value);
  if (trial_.timer != nullptr) trial_.timer->note_setting(key.c_str(), value.c_str());
}

void Test::skip(const std::string& reason) { throw detail::Skipped(reason); }

void Test::require_gpu(const std::string& reason) const {
  if (!on_gpu()) skip("needs a GPU: " + reason);
}

void Test::before_each_call(std::function<void()> prepare) { trial_.prepare = std::move(prepare); }

void Test::count_items(std::int64_t count, const char* plural_noun) {
  if (trial_.timer != nullptr) trial_.timer->note_items(static_cast<double>(count), plural_noun);
}

void Test::count_work(double flops, double bytes) {
  if (!(flops >= 0 && bytes >= 0 && flops + bytes > 0 && std::isfinite(flops + bytes)))
    throw std::invalid_argument("count_work needs FLOPs or bytes above zero, and neither below");
  if (trial_.timer != nullptr)
    trial_.timer->note_work(trial_.settings.values().at("dtype").c_str(), flops, bytes);
}

void Test::remark(const std::string& text) {
  if (trial_.timer != nullptr) trial_.timer->note_remark(text.c_str());
}

void Test::known_cure(const std::string& case_name, const char* python, const char* effect) {
  if (trial_.timer != nullptr)
    trial_.timer->note_cure((case_name + trial_.name_suffix).c_str(), python, effect);
}

std::vector<std::string> Test::command_for_another_process() const {
  std::vector<std::string> arguments = {"/proc/self/exe", "--gtest_filter=" + trial_.check_name,
                                        "--gtest_brief=1", c10::str("--device=", trial_.device),
                                        c10::str("--threads=", at::get_num_threads())};
  for (const auto& [key, value] : trial_.settings.values())
    arguments.push_back(c10::str("--set=", key, "=", value));
  return arguments;
}

void Test::phase(const char* name) {
  if (trial_.timer != nullptr) trial_.timer->begin_phase(name);
}

void Test::expect_kinks_from(std::size_t first_gradient) { trial_.kinks_from = first_gradient; }

void Test::submit(const detail::Computation& body, const detail::Computation& reference,
                  const std::string& unchecked_reason) {
  if (trial_.measured) throw std::logic_error("a case calls test.measure once; this one did twice");
  trial_.measured = true;
  trial_.on_measure(body, reference, unchecked_reason);
}

}  // namespace perfrepro
