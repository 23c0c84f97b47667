#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/result.hpp"
#include "report/overview.hpp"

/// What a reader must know besides the verdict. Every view takes its warnings from here.
namespace perfrepro {

Strings warnings_about(const RunCase& judged);
Strings warnings_about(const ComparedCase& compared);

/// Those about the whole result, without those about its cases. Each starts with "note: " or
/// "warning: ".
Strings warnings_about(const RunResult& result);
Strings warnings_about(const Comparison& comparison);

/// Says each remark once, after the cases that it is about.
class Remarks {
 public:
  void add(const std::string& case_name, const Strings& remarks);

  [[nodiscard]] Strings lines() const;

 private:
  Strings order_;
  std::map<std::string, Strings> names_;
};

struct ResultWarnings {
  const MeasuredStack* stack = nullptr;
  /// Set for a comparison.
  const MeasuredStack* base = nullptr;
  Strings lines;
};

/// The warnings of each result that a report shows, if it has any.
std::vector<ResultWarnings> warnings_in(const Overview& overview);

}  // namespace perfrepro
