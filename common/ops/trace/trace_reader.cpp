#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "ops/trace/json_scanner.hpp"
#include "ops/trace/trace.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace perfrepro {
namespace {

template <class Number>
Number number_or(Number otherwise, std::string_view text) {
  Number value = otherwise;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::isfinite(static_cast<double>(value)) ? value : otherwise;
}

void assign_unquoted(std::string& text, std::string_view value) {
  text = value.size() >= 2 && value[0] == '"' ? value.substr(1, value.size() - 2) : value;
  if (!starts_with(value, "\"") || !includes(text, "\\")) return;
  if (const Json parsed = Json::parse(value, nullptr, /*allow_exceptions=*/false);
      parsed.is_string())
    text = parsed.get<std::string>();
}

struct ExecutionTrace {};

class TraceReader {
 public:
  TraceReader(JsonScanner& scanner, Trace& trace, bool with_functions)
      : scanner_(scanner), trace_(trace), with_functions_(with_functions) {}

  /// Returns whether the file has a list of events.
  bool read() {
    bool has_events = scanner_.peek() == '[';
    // Before PyTorch 1.8 the file is that list itself.
    if (has_events) return read_events();
    scanner_.for_each_member([&](std::string_view key) {
      if (key == "traceEvents" && scanner_.peek() == '[') {
        has_events = read_events();
      } else if (key == "nodes" && !has_events) {
        throw ExecutionTrace();
      } else if (key == "deviceProperties") {
        read_hardware(Json::parse(scanner_.take_value(), nullptr, /*allow_exceptions=*/false));
      } else if (const auto value = scanner_.take_value(); key == "record_shapes") {
        trace_.was_asked_for_shapes = value == "1";
      }
    });
    return has_events;
  }

 private:
  void read_hardware(const Json& devices) {
    if (devices.is_array() && !devices.empty() && devices[0].contains("name") &&
        devices[0]["name"].is_string())
      trace_.hardware = devices[0]["name"].get<std::string>();
  }

  bool read_events() {
    scanner_.for_each_item([&] { read_event(); });
    return true;
  }

  void read_event() {
    for (auto* text : {&name_, &category_, &thread_, &details_}) text->clear();
    sequence_ = correlation_ = -1;
    bool is_span = false;
    double start = 0;
    double duration = 0;
    scanner_.for_each_member([&](std::string_view key) {
      if (key == "args" && scanner_.peek() == '{')
        return scanner_.for_each_member([&](std::string_view inner) { read_detail(inner); });
      const std::string_view value = scanner_.take_value();
      if (key == "ph") is_span = value == "\"X\"";
      if (key == "ts") start = number_or(0.0, value);
      if (key == "dur") duration = std::max(number_or(0.0, value), 0.0);
      if (key == "name") assign_unquoted(name_, value);
      if (key == "cat") assign_unquoted(category_, value);
      if (key == "pid" || key == "tid") thread_.append(value).push_back(' ');
    });
    if (is_span) keep_event(start, duration);
  }

  void read_detail(std::string_view key) {
    const std::string_view value = scanner_.take_value();
    if (key == "Sequence number") sequence_ = number_or<std::int64_t>(-1, value);
    if (key == "correlation") correlation_ = number_or<std::int64_t>(-1, value);
    if (key == "Input dims") key = "Input Dims";
    if (starts_with(key, "Input ") || key == "Concrete Inputs" || key == "Arguments" ||
        key == "Keywords")
      details_.append(details_.empty() ? "\"" : ",\"").append(key).append("\":").append(value);
  }

  const std::string* kept_text(const std::string& text) {
    if (const auto found = known_.find(text); found != known_.end()) return found->second;
    const std::string& stored = trace_.texts.emplace_back(text);
    return known_.emplace(stored, &stored).first->second;
  }

  void keep_event(double start, double duration) {
    using Kind = HostEvent::Kind;
    static const std::map<std::string, Kind> on_host = {{"cpu_op", Kind::op},
                                                        {"Operator", Kind::op},
                                                        {"", Kind::op},
                                                        {"user_annotation", Kind::annotation},
                                                        {"Runtime", Kind::cuda_call},
                                                        {"cuda_runtime", Kind::cuda_call},
                                                        {"cuda_driver", Kind::cuda_call}};
    static const Strings on_device = {"kernel", "gpu_memcpy", "gpu_memset",
                                      "Kernel", "Memcpy",     "Memset"};
    if (const auto kind = on_host.find(category_); kind != on_host.end()) {
      // Old releases write an annotation as an op.
      const bool is_marker = starts_with(name_, kCallMarker) || starts_with(name_, kStepMarker);
      trace_.host.push_back({is_marker ? Kind::annotation : kind->second, false, kept_text(name_),
                             kept_text(details_), kept_text(thread_), start, duration,
                             kind->second == Kind::cuda_call ? correlation_ : sequence_});
    } else if (contains(on_device, category_)) {
      trace_.device.push_back({kept_text(name_), start, duration, correlation_});
    } else if (with_functions_ && category_ == "python_function") {
      trace_.python.push_back({Kind::annotation, false, kept_text(name_), nullptr,
                               kept_text(thread_), start, duration});
    }
  }

  JsonScanner& scanner_;
  Trace& trace_;
  bool with_functions_;
  std::unordered_map<std::string_view, const std::string*> known_;
  /// Of the event being read.
  std::string name_, category_, thread_, details_;
  std::int64_t sequence_ = -1;
  std::int64_t correlation_ = -1;
};

}  // namespace

bool looks_like_a_trace(const fs::path& file) {
  std::error_code absent;
  if (file.extension() == ".gz" || file.extension() == ".zst") return true;
  if (file.extension() != ".json" || !fs::is_regular_file(file, absent)) return false;
  struct Found {};
  try {
    JsonScanner scanner(file);
    if (scanner.peek() == '[') return true;
    scanner.for_each_member([&](std::string_view key) {
      if (key == "traceEvents" || key == "schemaVersion" || key == "nodes") throw Found();
      scanner.take_value();
    });
  } catch (const Found&) {
    return true;
  } catch (const JsonScanner::CutOff&) {     // NOLINT(*-empty-catch)
  } catch (const JsonScanner::Malformed&) {  // NOLINT(*-empty-catch)
  }
  return false;
}

Trace read_trace(const fs::path& file, bool with_functions) {
  const auto fail = [&](const std::string& cause) { throw BadInput(file.string() + " " + cause); };
  const std::string cure = "export it again with prof.export_chrome_trace(FILE)";
  JsonScanner scanner(file);
  if (scanner.at_end()) fail("is empty: " + cure + ", after the profiler has stopped");
  Trace trace;
  try {
    if (!TraceReader(scanner, trace, with_functions).read())
      fail("is not a trace of PyTorch's profiler, which has \"traceEvents\": " + cure);
    if (!scanner.at_end()) fail("goes on after its trace ends: give each trace a file of its own");
  } catch (const ExecutionTrace&) {
    fail(
        "is an execution trace, from ExecutionTraceObserver, which lists ops but holds no times: "
        "give the profiler's own trace, from prof.export_chrome_trace(FILE)");
  } catch (const JsonScanner::CutOff&) {
    fail(fmt::format("is cut off after {}: copy it again, or {} and let the program end",
                     counted(trace.host.size() + trace.device.size(), "event"), cure));
  } catch (const JsonScanner::Malformed& error) {
    fail(fmt::format("is not JSON of a trace's form ({}): {}", error.what(), cure));
  }
  link_events(trace);
  return trace;
}

}  // namespace perfrepro
