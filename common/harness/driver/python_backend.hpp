#pragma once

#include <nlohmann/json.hpp>

#include "perfrepro/detail/backend.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace perfrepro {

struct PythonAdapter {
  const char* (*answer)(const char* question);
  /// One call of the case that is set up. Not zero if it raised.
  int (*call)();

  /// The question is a method's name and its arguments.
  Json ask(const Json& question) const {  // NOLINT(modernize-use-nodiscard)
    const char* text = answer(json_line(question).c_str());
    if (text == nullptr) throw CannotMeasure("the Python adapter gave no answer");
    Json reply = Json::parse(text);
    if (reply.contains("skipped")) throw detail::Skipped(reply["skipped"].get<std::string>());
    if (reply.contains("failed")) throw CannotMeasure(reply["failed"].get<std::string>());
    return std::move(reply["value"]);
  }
  Json tell(const char* method) const { return ask(Json::array({method})); }  // NOLINT(*-nodiscard)
};

}  // namespace perfrepro
