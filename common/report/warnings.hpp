#pragma once

#include <map>
#include <string>

#include "model/result.hpp"
#include "report/document.hpp"

/// What a reader must know besides the verdict. Every view takes its warnings from here.
namespace perfrepro {

Strings warnings_about(const RunCase& judged);
/// In brief, without what the case says of itself, such as what a step is.
Strings warnings_about(const ComparedCase& compared, Detail detail = Detail::full);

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

}  // namespace perfrepro
