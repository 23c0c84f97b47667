#include "model/bisection.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

const Strings& standing_names() {
  static const Strings names = {"good", "slow", "untested"};
  return names;
}

Json point_json(const BisectPoint& point) {
  Json json = {{"version", point.version}, {"standing", name_of(point.standing)}};
  if (!point.reason.empty()) json["reason"] = point.reason;
  if (!point.loaded.empty()) json["loaded"] = point.loaded;
  if (point.figure) json["figure"] = *point.figure;
  if (const auto& ratio = point.ratio) {
    json.update({{"ratio", ratio->estimate}, {"low", ratio->low}, {"high", ratio->high}});
  }
  return json;
}

BisectPoint read_point(const JsonNode& node) {
  BisectPoint point{node.at("version").text(),
                    static_cast<Standing>(node.at("standing").choice("standing", standing_names())),
                    node.text_of("reason"), node.number_of("figure")};
  if (node.find("ratio")) point.ratio = read_interval(node, "ratio");
  point.loaded = node.text_of("loaded");
  return point;
}

}  // namespace

const std::string& name_of(Standing standing) {
  return standing_names().at(static_cast<std::size_t>(standing));
}

Json to_json(const Bisection& bisection) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json json = result_header("bisect", bisection.provenance);
  json.update({{"summary", bisection.summary},
               {"notes", bisection.notes},
               {"axis", bisection.axis},
               {"case", text_or_null(bisection.case_name)},
               {"last_good", text_or_null(bisection.last_good)},
               {"first_bad", text_or_null(bisection.first_bad)},
               {"untested", bisection.untested},
               {"not_ruled_out", bisection.not_ruled_out},
               {"points", Json::array()}});
  for (const auto& point : bisection.points) json["points"].push_back(point_json(point));
  if (bisection.ends) json["ends"] = to_json(*bisection.ends);
  if (bisection.final_pair) json["final_pair"] = to_json(*bisection.final_pair);
  return json;
}

Bisection read_bisection(const JsonNode& file) {
  require_kind(file, "bisect");
  Bisection bisection;
  bisection.provenance = read_provenance(file);
  bisection.axis = file.text_of("axis");
  bisection.case_name = file.text_of("case");
  if (const auto ends = file.find("ends")) bisection.ends = read_comparison(*ends);
  for (const auto& node : file.items_of("points")) bisection.points.push_back(read_point(node));
  if (const auto pair = file.find("final_pair")) bisection.final_pair = read_comparison(*pair);
  bisection.last_good = file.text_of("last_good");
  bisection.first_bad = file.text_of("first_bad");
  bisection.untested = file.texts_of("untested");
  bisection.not_ruled_out = file.texts_of("not_ruled_out");
  bisection.notes = file.texts_of("notes");
  bisection.summary = file.text_of("summary");
  return bisection;
}

}  // namespace perfrepro
