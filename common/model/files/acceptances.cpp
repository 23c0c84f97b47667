#include "model/files/acceptances.hpp"

#include <regex>

#include "support/fields.hpp"
#include "support/file_lock.hpp"

namespace perfrepro {

fs::path acceptances_file(const fs::path& thresholds) {
  return thresholds / "history" / "accepted.json";
}

void fields(Fields& io, Acceptance& accepted) {
  static const std::regex moment(R"(\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?)");
  io.required("case", accepted.case_name);
  io.optional("stack", accepted.stack);
  io.optional("hardware", accepted.hardware);
  io.required("until", accepted.until);
  io.check("until", std::regex_match(accepted.until, moment),
           "expected a day such as 2026-01-15, or a moment such as 2026-01-15T02:00:00Z");
  io.optional("change", accepted.change);
  io.required("reason", accepted.reason);
  io.check("reason", !trim(accepted.reason).empty(), "accepting a slowdown takes a reason");
}

Acceptances read_acceptances(const fs::path& file) {
  if (std::error_code absent; !fs::exists(file, absent)) return {};
  const JsonNode root = JsonNode::load_edited(file);
  root.require_format(1);
  root.allow_only({"format", "accepted"});
  return read_as<Acceptances>(root.at("accepted"), /*is_strict=*/true);
}

void add_acceptances(const fs::path& file, const Acceptances& added) {
  const FolderLock lock(fs::absolute(file).parent_path());
  const Acceptances all = read_acceptances(file) + added;
  write_json_file(file, {{"format", 1}, {"accepted", to_json(all)}});
}

}  // namespace perfrepro
