#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "support/files.hpp"

/// A trace in the form that PyTorch's profiler exports. Our own recorder writes the same form, with
/// exact "Arguments" in place of "Input Dims" and its kin. Times are in microseconds.
namespace perfrepro {

/// With the case's name after it, the annotation around each call that our recorder traced.
constexpr const char* kCallMarker = "perfrepro call: ";

/// With a number after it, the annotation around each step of PyTorch's profiler.
constexpr const char* kStepMarker = "ProfilerStep#";

constexpr std::uint32_t kNoEvent = UINT32_MAX;

struct HostEvent {
  enum class Kind : std::uint8_t { op, annotation, cuda_call };
  Kind kind = Kind::op;
  /// A backward function in the trace belongs to this op, or to one inside it.
  bool has_backward = false;
  const std::string* name = nullptr;
  /// For read_op_call.
  const std::string* details = nullptr;
  const std::string* thread = nullptr;
  double start = 0;
  double duration = 0;
  /// Autograd's number for an op, the correlation for a CUDA call; -1 if there is none.
  std::int64_t link = -1;

  std::uint32_t parent = kNoEvent;
  /// The events inside this one are those after it, up to this index.
  std::uint32_t end = 0;
  /// For a backward function: the op that made it.
  std::uint32_t forward = kNoEvent;
  /// Of the GPU work that was launched inside it.
  double device_time = 0;
};

struct DeviceEvent {
  const std::string* name = nullptr;
  double start = 0;
  double duration = 0;
  std::int64_t correlation = -1;
  /// The CUDA call that began it.
  std::uint32_t launcher = kNoEvent;
};

struct Trace {
  /// By thread, each before those inside it.
  std::vector<HostEvent> host;
  /// By time.
  std::vector<DeviceEvent> device;
  /// Like `host`. Only kept if that was asked for.
  std::vector<HostEvent> python;
  /// The first GPU that it describes.
  std::string hardware;
  bool was_asked_for_shapes = false;
  /// Owns the texts that events point to. Equal texts have one address.
  std::deque<std::string> texts;
};

/// Reads a .json, .json.gz or .json.zst of any size, keeping only what is needed of each event.
/// Throws BadInput.
Trace read_trace(const fs::path& file, bool with_functions = false);

/// Whether the file is packed, or begins as one of PyTorch's traces does. It may still be faulty.
bool looks_like_a_trace(const fs::path& file);

/// Sorts the events, and sets every member that ties one to another.
void link_events(Trace& trace);

/// The annotations around the calls that our own recorder traced, in order.
std::vector<const HostEvent*> traced_calls(const Trace& trace);

/// The one of those that was running at this time, or null.
const HostEvent* call_at(const std::vector<const HostEvent*>& calls, double time);

/// "conv2d" for "aten::conv2d"; empty for anything else.
std::string aten_name(const HostEvent& event);

/// A backward function, or the engine's event around one.
bool is_backward(const HostEvent& event);

/// The index of the backward function itself, for either of those.
std::uint32_t backward_function(const std::vector<HostEvent>& host, std::uint32_t index);

/// Code that torch.compile made, or a frame around it.
bool is_compiled(const HostEvent& event);

/// The backward function's own name, for either of those.
std::string backward_name(const HostEvent& event);

}  // namespace perfrepro
