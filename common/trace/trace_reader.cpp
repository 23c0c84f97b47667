#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "trace/trace.hpp"
#include "trace/trace_file.hpp"

namespace perfrepro {
namespace {

/// Takes the parser's tokens one by one, so that a trace is never in memory as a whole.
class TraceHandler {
 public:
  explicit TraceHandler(Trace& trace) : trace_(trace) {}

  bool found_events = false;
  std::string syntax_error;

  bool null() { return copy("null"); }
  bool boolean(bool value) { return copy(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return take_integer(value); }
  bool number_unsigned(std::uint64_t value) {
    return take_integer(static_cast<std::int64_t>(value));
  }
  bool number_float(double value, const std::string& text) {
    take_number(value);
    return copy(text);
  }
  static bool binary(Json::binary_t& /*value*/) { return true; }

  bool string(std::string& value) {
    if (is_copying_) {
      const auto is_plain = [](char letter) {
        return letter >= ' ' && letter != '"' && letter != '\\';
      };
      return copy(std::all_of(value.begin(), value.end(), is_plain) ? '"' + value + '"'
                                                                    : json_text(value));
    }
    if (depth_ != event_depth()) return true;
    if (key_ == "name") event_.name = value;
    if (key_ == "cat") event_.category = lower_case(value);
    if (key_ == "ph") event_.is_span = value == "X";
    if (key_ == "pid" || key_ == "tid") event_.thread += value + " ";
    return true;
  }

  bool key(std::string& name) {
    if (is_copying_ && depth_ > event_depth() + 1) return copy(json_text(name) + ":");
    key_ = name;
    if (depth_ == event_depth()) in_arguments_ = name == "args";
    if (depth_ != event_depth() + 1 || !in_arguments_) return true;
    if (name == "Input dims") key_ = "Input Dims";
    is_copying_ = starts_with(key_, "Input ") || key_ == "Concrete Inputs" || key_ == "Arguments" ||
                  key_ == "Keywords";
    return copy('"' + replace_all(key_, "\"", "") + "\":");
  }

  bool start_object(std::size_t /*size*/) {
    if (++depth_ == event_depth()) event_.clear();
    return copy("{");
  }
  bool end_object() {
    if (depth_ == event_depth()) keep_event();
    if (depth_-- == event_depth() + 1) is_copying_ = false;
    return copy("}");
  }
  bool start_array(std::size_t /*size*/) {
    // Before PyTorch 1.8 the file is the list of events itself.
    if (++depth_ == 1 || (depth_ == 2 && list_depth_ == 0 && key_ == "traceEvents")) {
      list_depth_ = depth_;
      found_events = true;
    }
    return copy("[");
  }
  bool end_array() {
    if (depth_-- == list_depth_) list_depth_ = 0;
    return copy("]");
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) {
    const std::string text = error.what();
    syntax_error = text.substr(text.find("] ") + 2).substr(0, 200);
    return false;
  }

 private:
  struct Event {
    bool is_span = false;
    std::string name, category, thread, details;
    double start = 0;
    double duration = 0;
    std::int64_t sequence = -1;
    std::int64_t correlation = -1;

    void clear() {
      for (auto* text : {&name, &category, &thread, &details}) text->clear();
      is_span = false;
      start = duration = 0;
      sequence = correlation = -1;
    }
  };

  /// A depth that nothing has, outside the list of events.
  [[nodiscard]] long event_depth() const { return list_depth_ == 0 ? -2 : list_depth_ + 1; }

  bool copy(std::string_view token) {
    std::string& details = event_.details;
    if (!is_copying_) return true;
    const bool follows_value = !details.empty() && !includes("[{:", {&details.back(), 1});
    if (follows_value && token != "]" && token != "}") details += ',';
    details += token;
    return true;
  }

  void take_number(double value) {
    if (depth_ != event_depth()) return;
    if (key_ == "ts") event_.start = value;
    if (key_ == "dur") event_.duration = std::max(value, 0.0);
  }

  bool take_integer(std::int64_t value) {
    if (is_copying_) return copy(std::to_string(value));
    take_number(static_cast<double>(value));
    if (depth_ == 1 && key_ == "record_shapes") trace_.was_asked_for_shapes = value != 0;
    if (depth_ == event_depth() && (key_ == "pid" || key_ == "tid"))
      event_.thread += std::to_string(value) + " ";
    if (depth_ == event_depth() + 1 && key_ == "Sequence number") event_.sequence = value;
    if (depth_ == event_depth() + 1 && key_ == "correlation") event_.correlation = value;
    return true;
  }

  const std::string* kept_text(const std::string& text) {
    if (const auto found = known_.find(text); found != known_.end()) return found->second;
    const std::string& stored = trace_.texts.emplace_back(text);
    return known_.emplace(stored, &stored).first->second;
  }

  void keep_event() {
    using Kind = HostEvent::Kind;
    static const std::map<std::string, Kind> on_host = {{"cpu_op", Kind::op},
                                                        {"operator", Kind::op},
                                                        {"", Kind::op},
                                                        {"user_annotation", Kind::annotation},
                                                        {"runtime", Kind::cuda_call},
                                                        {"cuda_runtime", Kind::cuda_call},
                                                        {"cuda_driver", Kind::cuda_call}};
    static const Strings on_device = {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"};
    if (!event_.is_span) return;
    if (const auto kind = on_host.find(event_.category); kind != on_host.end()) {
      trace_.host.push_back(
          {kind->second, false, kept_text(event_.name), kept_text(event_.details),
           kept_text(event_.thread), event_.start, event_.duration,
           kind->second == Kind::cuda_call ? event_.correlation : event_.sequence});
    } else if (contains(on_device, event_.category)) {
      trace_.device.push_back(
          {kept_text(event_.name), event_.start, event_.duration, event_.correlation});
    }
  }

  Trace& trace_;
  std::unordered_map<std::string_view, const std::string*> known_;
  long depth_ = 0;
  long list_depth_ = 0;
  std::string key_;
  bool in_arguments_ = false;
  bool is_copying_ = false;
  Event event_;
};

}  // namespace

Trace read_trace(const fs::path& file) {
  const auto fail = [&](const std::string& cause) { throw BadInput(file.string() + " " + cause); };
  const std::string cure = "export it again with prof.export_chrome_trace(FILE)";
  TraceFile bytes(file);
  if (bytes.at_end()) fail("is empty: " + cure + ", after the profiler has stopped");
  Trace trace;
  TraceHandler handler(trace);
  if (!nlohmann::json::sax_parse(TraceFile::Iterator{&bytes}, TraceFile::Iterator{}, &handler)) {
    if (bytes.at_end() &&
        (handler.found_events || includes(handler.syntax_error, "end of input"))) {
      fail(fmt::format("is cut off after {}: copy it again, or {} and let the program end",
                       counted(trace.host.size() + trace.device.size(), "event"), cure));
    }
    fail(fmt::format("is not JSON ({}): {}", handler.syntax_error, cure));
  }
  if (!handler.found_events)
    fail("is not a trace of PyTorch's profiler, which has \"traceEvents\": " + cure);
  link_events(trace);
  return trace;
}

}  // namespace perfrepro
