#pragma once

#include <string>
#include <variant>

#include "machine/device.hpp"
#include "machine/memory.hpp"
#include "model/environment.hpp"
#include "model/measurement.hpp"
#include "model/round.hpp"

/// The exchange between the perfrepro command and a worker, one JSON object a line. Requests go to
/// the worker's standard input, and events come back on kEventDescriptor.
///
///   ListCases   ->  CaseList, and the worker ends
///   Setup       ->  Ready; it then waits, so that several can start at once and measure one by one
///   TimingJob   ->  for each case Began and Sampled; then Loaded, Checked..., and Done
///   TracingJob  ->  Began for each case; Done once the trace is written
///
/// A worker with a partner also says Waiting, and goes on when it is given a Turn.
namespace perfrepro::protocol {

constexpr const char* kWorkerFlag = "--perfrepro_worker";

struct ListCases {};

struct Setup {
  Device device;
  /// 0 for LibTorch's default.
  int threads = 0;
  StringMap settings = {};
  /// If not empty, its Python processes get ready to write profiles of their functions there.
  std::string profiles = {};
  /// How long the first process of a command is usually watched.
  double watch_seconds = kDefaultWatchSeconds;
};

/// How a process shares a round with one of another subject.
struct Company {
  /// Both are alive at once. A worker's checks and its exit then wait until both are timed.
  bool has_partner = false;
  /// The two also take turns within each case.
  bool takes_turns = false;
  /// Two commands run at the same time until their first steps end.
  bool starts_together = false;

  [[nodiscard]] Company within(const Company& allowed) const {
    if (!has_partner || !allowed.has_partner) return {};
    return {true, takes_turns && allowed.takes_turns, starts_together && allowed.starts_together};
  }
};

struct TimingJob {
  /// Its cases are those to time.
  Round round;
  Strings to_check = {};
  /// For cases that come in hundreds, and keep the device warm for each other.
  bool is_brief = false;
  Company company = {};
  /// How many processes of this command have the GPU open.
  int own_processes = 1;
};

/// In the folder of profiles: what a Python workload says once it has been traced.
constexpr const char* kPythonDetails = "details";

/// What a tracing job asks of a Python workload with one case.
struct PythonPasses {
  /// Its functions are profiled for about a second, within these bounds.
  int fewest_calls = 1;
  int most_calls = 1;
  /// PyTorch's profiler stands in for the recorder.
  bool uses_profiler = false;
  /// It only tells how the indices that ops are given repeat themselves.
  bool reads_indices = false;
};

struct TracingJob {
  Strings cases;
  std::string file;
  /// Records one call of each case, with every argument.
  bool for_replay = false;
  bool is_brief = false;
  PythonPasses python = {};
};

struct Turn {
  /// One of the two has background work, which a short turn would not wait for.
  bool is_long = false;
  /// Both time a case until both have enough, so that they meet the machine in the same states.
  bool partner_needs_more = false;
};

using Request = std::variant<ListCases, Setup, TimingJob, TracingJob, Turn>;

struct CaseList {
  Strings on_cpu;
  Strings on_gpu;
};

struct Ready {
  Environment environment;
  Footprint footprint = {};
  /// The rest is of a command, whose worker is not a process. It has run by now, and has found its
  /// cases or has failed. It also says this again if a later run fails.
  Strings cases = {};
  std::optional<Fault> fault = {};
  /// The most that would not change its figures.
  Company allowed = {true, true, false};
};

enum class Stage { timing, device_time, check, profile };

/// Names the case that a failure from now on is blamed on.
struct Began {
  std::string case_name;
  Stage stage = Stage::timing;
};

struct Sampled {
  std::string case_name;
  Sample sample;
  CaseNotes notes = {};
  Outputs outputs = {};
  /// If not, it lacks the device time, and is kept only if the job is broken off.
  bool is_complete = true;
};

/// What was loaded by the end of the timing.
struct Loaded {
  Environment environment;
};

struct Checked {
  std::string case_name;
  Check check;
};

/// With no case, all are skipped.
struct Skipped {
  std::string case_name;
  std::string reason;
  /// It failed, and its process went on.
  bool is_error = false;
};

/// For the user.
struct Note {
  std::string text;
};

struct Waiting {
  /// The first is the one being timed. With none, only checks are left.
  Strings cases_left;
  /// Turns taken in that case.
  int step = 0;
  bool needs_more = false;
  bool has_background_work = false;
};

struct Done {
  /// At its peak.
  Footprint footprint;
};

/// Ends the process.
struct Failed {
  std::string reason;
};

using Event = std::variant<CaseList, Ready, Began, Sampled, Loaded, Checked, Skipped, Note, Waiting,
                           Done, Failed>;

std::string to_line(const Request& request);
std::string to_line(const Event& event);
/// These throw BadInput for a garbled line.
Request parse_request(std::string line);
Event parse_event(std::string line);

}  // namespace perfrepro::protocol
