#include "harness/driver/bench.hpp"

#include "machine/host.hpp"
#include "support/errors.hpp"
#include "support/program_output.hpp"

namespace perfrepro {

Bench::Bench(detail::Backend& backend, Device device, int threads, const StringMap& settings)
    : backend_(backend), device_(device) {
  if (device.is_gpu()) gpu_.emplace(device.gpu);
  backend.select_device(device.gpu, threads);
  for (const auto& [key, value] : settings) backend.apply_setting(key.c_str(), value.c_str());
}

void Bench::with_case(const std::string& name, const std::function<void(detail::Body&)>& use) {
  use_ = use;
  notes_ = {};
  backend_.run(index_of(name), *this);
}

detail::Agreement Bench::check(const std::string& name) { return backend_.check(index_of(name)); }

void Bench::prepare(detail::Body& body) const {
  body.prepare();
  synchronize();
}

Call Bench::time(detail::Body& body) {
  const Stopwatch elapsed;
  prepare(body);
  Call call = time_prepared(body);
  call.elapsed_ms = elapsed.milliseconds();
  return call;
}

Call Bench::time_prepared(detail::Body& body) {
  phase_starts_.clear();
  between_phases_ms_ = 0;
  const double cpu_before_ms = process_cpu_milliseconds();
  call_clock_ = Stopwatch();
  body.call();
  Call call;
  call.launching_ms = call_clock_.milliseconds() - between_phases_ms_;
  synchronize();
  call.wall_ms = call_clock_.milliseconds();
  call.cpu_ms = process_cpu_milliseconds() - cpu_before_ms;
  for (std::size_t index = 0; index < phase_starts_.size(); ++index) {
    const bool last = index + 1 == phase_starts_.size();
    const double end = last ? call.wall_ms : phase_starts_[index + 1].second;
    add_to_phase(call.phases, phase_starts_[index].first, end - phase_starts_[index].second);
  }
  return call;
}

void Bench::measure(detail::Body& body) { use_(body); }

void Bench::begin_phase(const char* name) {
  const Stopwatch waited;
  synchronize();
  between_phases_ms_ += waited.milliseconds();
  phase_starts_.emplace_back(name, call_clock_.milliseconds());
}

int Bench::index_of(const std::string& name) const {
  return static_cast<int>(position_of("case", name, case_names(backend_, device_.is_gpu())));
}

void Bench::synchronize() const {
  if (gpu_) gpu_->synchronize();
}

Strings case_names(const detail::Backend& backend, bool on_gpu) {
  Strings names;
  for (int index = 0; index < backend.case_count(); ++index) {
    names.push_back(std::string(backend.repro_name()) + "/" + backend.case_name(index, on_gpu));
  }
  return names;
}

std::string describe_failure(const std::exception& error) {
  std::string message = error.what();
  for (const char* trace : {"\nException raised from", "\nframe #"}) {
    message = message.substr(0, message.find(trace));
  }
  const std::string lowered = lower_case(message);
  const bool is_ours = dynamic_cast<const CannotMeasure*>(&error) != nullptr ||
                       dynamic_cast<const BadInput*>(&error) != nullptr;
  message = is_ours ? trim(message) : as_output(trim(message));
  for (const char* sign : {"out of memory", "can't allocate memory", "not enough memory",
                           "bad_alloc", "_alloc_failed"}) {
    if (includes(lowered, sign)) return "out of memory: " + message;
  }
  return message;
}

}  // namespace perfrepro
