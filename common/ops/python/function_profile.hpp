#pragma once

#include <map>

#include "model/explanation.hpp"
#include "support/json.hpp"

namespace perfrepro {

constexpr const char* kStandardLibrary = "python";
constexpr const char* kOwnPackage = "perfrepro";
constexpr const char* kGarbageCollection = "garbage collection";

/// The calls of a function from one caller. Like all figures here, for one call of the case.
struct CallFigures {
  double calls = 0;
  double own_ms = 0;
  /// With all that it called.
  double total_ms = 0;
};

struct ProfiledFunction {
  /// Only its name and its place are set.
  ExplainedFunction identity;
  bool is_builtin = false;
  /// It was running all along, as `main` is.
  bool is_root = false;
  /// Of its arguments, as Python writes them.
  StringMap defaults = {};
  /// By the caller's key, which is empty for the outermost function.
  std::map<std::string, CallFigures> callers = {};
  /// Of an import: its time without the imports inside it, with the cost of profiling left in.
  double import_ms = 0;
  /// "PYTHON:DIGEST" of its code, if that is known.
  std::string digest = {};

  [[nodiscard]] bool is_import() const { return starts_with(identity.name, "import "); }
  /// Alike on every stack: no line or path is in it.
  [[nodiscard]] std::string key() const;
  /// A call in which a process sits until another is done.
  [[nodiscard]] bool waits_for_process(const std::string& caller) const;
};

/// A workload's process and its children, by each function's key.
using FunctionProfile = std::map<std::string, ProfiledFunction>;

/// "time.sleep" for "<built-in method time.sleep>", and "tolist" for "<method 'tolist' of ...>".
std::string plain_builtin_name(const std::string& name);

/// Adds the function if it is new, and returns its key.
std::string add_function(FunctionProfile& profile, ProfiledFunction function);

/// One call as it was timed with no profiler. 0 is not known.
struct UnprofiledCall {
  double ms = 0;
  double waiting_for_data_ms = 0;
};

/// Reads what perfrepro_worker/function_profiler.py wrote for each process, and takes the cost of
/// profiling out.
FunctionProfile read_function_profile(const std::vector<JsonNode>& processes, double calls,
                                      const UnprofiledCall& unprofiled);

}  // namespace perfrepro
