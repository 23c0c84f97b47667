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
  for (const auto& [key, text] : {std::pair("reason", point.reason),
                                  {"loaded", point.loaded},
                                  {"axis", point.axis},
                                  {"stack", point.stack},
                                  {"against", point.against}}) {
    if (!text.empty()) json[key] = text;
  }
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
  point.axis = node.text_of("axis");
  point.stack = node.text_of("stack");
  point.against = node.text_of("against");
  return point;
}

Json finding_json(const Finding& finding) {
  return {{"axis", finding.axis},
          {"last_good", finding.last_good},
          {"first_bad", finding.first_bad},
          {"blamed", finding.is_blamed()},
          {"not_told_apart", finding.not_told_apart},
          {"refuted", finding.is_refuted},
          {"untested", finding.untested},
          {"not_ruled_out", finding.not_ruled_out},
          {"commits", finding.commits},
          {"subject", finding.subject},
          {"locked_by", finding.locked_by},
          {"moved_along", finding.moved_along},
          {"pair", to_json(finding.pair)}};
}

Finding read_finding(const JsonNode& node) {
  return {node.at("axis").text(),          node.text_of("last_good"),
          node.text_of("first_bad"),       read_comparison(node.at("pair")),
          node.texts_of("not_told_apart"), node.texts_of("untested"),
          node.texts_of("not_ruled_out"),  node.flag_of("refuted"),
          node.texts_of("commits"),        node.text_of("subject"),
          node.text_of("locked_by"),       node.texts_of("moved_along")};
}

Json pin_json(const Pin& pin) {
  Json json = {{"keys", pin.keys}, {"stack", pin.stack}};
  if (pin.check) json["check"] = to_json(*pin.check);
  if (!pin.reason.empty()) json["reason"] = pin.reason;
  return json;
}

Pin read_pin(const JsonNode& node) {
  Pin pin{{}, node.text_of("stack"), {}, node.text_of("reason")};
  for (const auto& [key, value] : node.at("keys").members()) pin.keys[key] = value.text();
  if (const auto check = node.find("check")) pin.check = read_comparison(*check);
  return pin;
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
               {"comparisons", bisection.comparisons},
               {"joint", bisection.is_joint},
               {"points", Json::array()},
               {"other_points", Json::array()},
               {"findings", Json::array()}});
  for (const auto& point : bisection.other_points)
    json["other_points"].push_back(point_json(point));
  for (const auto& finding : bisection.findings) json["findings"].push_back(finding_json(finding));
  if (bisection.pin) json["pin"] = pin_json(*bisection.pin);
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
  for (const auto& node : file.items_of("other_points"))
    bisection.other_points.push_back(read_point(node));
  for (const auto& node : file.items_of("findings"))
    bisection.findings.push_back(read_finding(node));
  if (const auto pin = file.find("pin")) bisection.pin = read_pin(*pin);
  bisection.is_joint = file.flag_of("joint");
  bisection.comparisons = static_cast<int>(file.number_of("comparisons").value_or(0));
  bisection.notes = file.texts_of("notes");
  bisection.summary = file.text_of("summary");
  return bisection;
}

}  // namespace perfrepro
