#include "torch_backend.hpp"

#include "agreement.hpp"
#include "compat_internal.hpp"
#include "recorder.hpp"

#include <ATen/Parallel.h>
#include <ATen/Version.h>

namespace perfrepro::detail {
namespace {

struct Case {
  std::string gpu_name;
  std::string cpu_name;
  std::function<void(Test&, Trial&)> define;
  std::int64_t gpu_batch;
  std::int64_t cpu_batch;
};

std::vector<Case>& registered_cases() {
  static std::vector<Case> cases;
  return cases;
}

const char* renamed_to = nullptr;

class ComputationBody final : public Body {
 public:
  ComputationBody(const Trial& trial, const Computation& computation)
      : trial_(trial), computation_(computation) {}
  void prepare() override { trial_.prepare(); }
  void call() override {
    Tensors outputs = computation_();
    if (std::exchange(is_first_call_, false) && trial_.describes_outputs)
      first_outputs_ = std::move(outputs);
  }
  void describe_first_outputs(OutputSink& sink) override {
    describe_outputs(std::exchange(first_outputs_, {}), trial_, sink);
  }

 private:
  const Trial& trial_;
  const Computation& computation_;
  bool is_first_call_ = true;
  Tensors first_outputs_;
};

/// Copies, because a later call may change the tensors in place.
Tensors snapshot(Tensors tensors) {
  for (auto& tensor : tensors) {
    if (tensor.defined()) tensor = tensor.detach().clone();
  }
  return tensors;
}

class TorchBackend final : public Backend {
 public:
  explicit TorchBackend(const char* name) : name_(name) {}

  [[nodiscard]] const char* repro_name() const override { return name_; }
  [[nodiscard]] int case_count() const override {
    return static_cast<int>(registered_cases().size());
  }
  [[nodiscard]] const char* case_name(int index, bool on_gpu) const override {
    const Case& chosen = registered_cases().at(index);
    return (on_gpu ? chosen.gpu_name : chosen.cpu_name).c_str();
  }
  [[nodiscard]] bool gpu_works() const override { return at::hasCUDA(); }

  void select_device(int gpu, int threads) override {
    if (threads > 0) at::set_num_threads(threads);
    if (gpu < 0) return;
    if (!gpu_works()) throw std::runtime_error("this LibTorch cannot use the GPU");
    device_ = at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(gpu));
    compat::empty({1}, at::kFloat).to(device_, at::kFloat);  // keeps start-up out of a first call
  }

  void apply_setting(const char* key, const char* value) override {
    settings_.set_for_stack(key, value);
  }

  void describe(Facts& facts, Facts& settings) const override {
    facts.add("built_for", PERFREPRO_TORCH_RELEASE);
    facts.add("configuration", at::show_config().c_str());
    facts.add("threads", std::to_string(at::get_num_threads()).c_str());
    facts.add("string_abi", _GLIBCXX_USE_CXX11_ABI ? "cxx11" : "pre-cxx11");
    for (const auto& [key, value] : settings_.values()) settings.add(key.c_str(), value.c_str());
  }

  void run(int index, Timer& timer) override {
    Trial trial{settings_, device_};
    trial.timer = &timer;
    trial.on_measure = [&](const Computation& computation, const Computation& /*reference*/,
                           const std::string& /*unchecked_reason*/) {
      settings_.require_unchanged();
      ComputationBody body(trial, computation);
      timer.measure(body);
      settings_.require_unchanged();
    };
    set_up(index, trial);
  }

  Agreement check(int index) override {
    Agreement agreement;
    Tensors outputs;
    Tensors expected;
    double allowed = 0;
    Trial trial{settings_, device_};
    trial.on_measure = [&](const Computation& body, const Computation& reference,
                           const std::string& unchecked_reason) {
      unchecked_reason_ = unchecked_reason;
      if (!unchecked_reason.empty()) return;
      allowed = allowed_error(trial);
      agreement.reference = reference ? "the case's reference" : "the same body in float64";
      trial.prepare();
      outputs = snapshot(body());
      if (reference) expected = snapshot(reference());
    };
    set_up(index, trial);
    agreement.unchecked_reason = unchecked_reason_.c_str();
    agreement.is_compared_across_stacks = trial.describes_outputs;
    if (!unchecked_reason_.empty()) return agreement;

    if (expected.empty()) expected = outputs_in_float64(index);
    difference_ = compare_outputs(outputs, expected, allowed, trial.kinks_from);
    agreement.allowed_error = difference_.allowed_error;
    agreement.error = difference_.error;
    agreement.mismatch = difference_.mismatch.c_str();
    return agreement;
  }

  void record_ops(OpSink* sink, bool nested_arguments) override {
    perfrepro_record_ops(sink, nested_arguments);
  }

  [[nodiscard]] double gpu_memory_held() const override {
    const auto memory = compat::gpu_memory(device_.index());
    return memory ? memory->allocated : -1;
  }

  bool reset_gpu_memory_peak() override {
    compat::reset_gpu_memory_peak(device_.index());
    const auto memory = compat::gpu_memory(device_.index());
    allocated_at_reset_ = memory ? memory->allocated : 0;
    return memory.has_value();
  }

  [[nodiscard]] double gpu_memory_peak() const override {
    return compat::gpu_memory(device_.index()).value().peak - allocated_at_reset_;
  }

 private:
  Tensors outputs_in_float64(int index) {
    Tensors outputs;
    Trial trial{settings_, device_};
    trial.in_float64 = true;
    trial.on_measure = [&](const Computation& body, const Computation& /*reference*/,
                           const std::string& /*unchecked_reason*/) {
      trial.prepare();
      outputs = snapshot(body());
    };
    set_up(index, trial);
    return outputs;
  }

  void set_up(int index, Trial& trial) {
    const Case& chosen = registered_cases().at(index);
    trial.batch = device_.is_cuda() ? chosen.gpu_batch : chosen.cpu_batch;
    trial.check_name = c10::str(name_, ".", case_name(index, device_.is_cuda()));
    if (!device_.is_cuda()) trial.name_suffix = chosen.cpu_name.substr(chosen.gpu_name.size());
    at::manual_seed(0);
    const auto of_stack = settings_.values();
    Test test(trial);
    try {
      chosen.define(test, trial);
    } catch (...) {
      settings_.restore(of_stack);
      throw;
    }
    settings_.restore(of_stack);
    if (!trial.measured) throw std::logic_error("the case never called test.measure");
  }

  const char* name_;
  at::Device device_ = at::kCPU;
  Settings settings_;
  std::string unchecked_reason_;
  Difference difference_;
  double allocated_at_reset_ = 0;
};

}  // namespace

bool register_case(const char* name, void (*define)(Test&), std::int64_t gpu_batch,
                   std::int64_t cpu_batch) noexcept {
  const std::string suffix = cpu_batch == gpu_batch ? "" : "_batch" + std::to_string(cpu_batch);
  registered_cases().push_back({name, name + suffix,
                                [define](Test& test, Trial& /*trial*/) { define(test); }, gpu_batch,
                                cpu_batch});
  return true;
}

void add_case(const std::string& name, std::function<void(Test&, Trial&)> define) {
  registered_cases().push_back({name, name, std::move(define), 0, 0});
}

void rename_repro(const char* name) { renamed_to = name; }

int run_repro(int argc, char** argv, const char* repro_name) {
  TorchBackend backend(renamed_to != nullptr ? renamed_to : repro_name);
  return drive(argc, argv, backend);
}

}  // namespace perfrepro::detail
