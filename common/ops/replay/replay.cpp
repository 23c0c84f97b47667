#include "ops/replay/replay.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "model/settings.hpp"
#include "ops/replay/guard.hpp"
#include "ops/trace/op_call.hpp"
#include "support/errors.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

double read_share(const JsonNode& owner) {
  const double share = owner.number_of("share").value_or(0);
  if (share < 0 || share > 1) owner.at("share").fail("a share is a fraction from 0 to 1");
  return share;
}

ReplayOp read_replay_op(const JsonNode& node) {
  node.allow_only({"name", "op", "count", "share", "arguments", "backward", "models"});
  ReplayOp op{node.at("name").text(),     node.at("op").text(), {},
              node.at("count").integer(), read_share(node),     node.flag_of("backward"),
              node.texts_of("models")};
  if (starts_with(op.op, "aten::")) op.op.erase(0, std::string_view("aten::").size());
  if (!is_identifier(op.name) || op.name == kSumCase) {
    node.at("name").fail(
        fmt::format("a name is ASCII letters, digits and '_', and not '{}'", kSumCase));
  }
  if (op.count < 1) node.at("count").fail("the count must be 1 or more");
  for (const auto& argument : node.at("arguments").items())
    op.arguments.push_back(read_argument(argument));
  bool has_gradient = false;
  for_each_tensor(op.arguments, [&](const TensorForm& tensor) {
    has_gradient = has_gradient || tensor.requires_grad;
  });
  if (op.is_backward && !has_gradient)
    node.at("backward").fail(R"(a backward pass needs a tensor with "requires_grad": true)");
  if (const auto reason = why_refused(op.op, op.arguments))
    node.fail(fmt::format("{} is refused: {}", op.op.substr(0, 60), *reason));
  return op;
}

void require_small_file(const fs::path& file) {
  constexpr std::uintmax_t kMostBytes = 16 << 20;
  std::error_code unknown;
  const std::uintmax_t bytes = fs::file_size(file, unknown);
  if (file.extension() != ".gz" && (unknown || bytes <= kMostBytes)) return;
  throw BadInput(
      fmt::format("{} is no replay file, which is plain JSON of at most 16 MiB; `perfrepro import` "
                  "makes one of a trace",
                  file.string()));
}

}  // namespace

double Replay::coverage() const {
  double share = 0;
  for (const auto& op : ops) share += op.share;
  return std::min(share, 1.0);
}

Replay read_replay(const fs::path& file) {
  require_small_file(file);
  const JsonNode root = JsonNode::load_edited(file);
  if (root.raw().is_array() || root.find("traceEvents")) {
    throw BadInput(fmt::format("{} is a trace: make a replay file of it with `{}`", file.string(),
                               shell_line({"perfrepro", "import", file, "-o", "replay.json"})));
  }
  if (root.text_of("kind") != "replay")
    root.fail(
        R"(this is not a replay file, which has "kind": "replay" and comes from `perfrepro import`)");
  root.require_format(kReplayFormat);
  root.allow_only({"format", "kind", "traced_on", "traced_ms", "coverage", "settings", "notes",
                   "ops", "left_out"});
  Replay replay;
  const Strings devices = {"cpu", "cuda"};
  replay.traced_on = devices[root.at("traced_on").choice("device", devices)];
  replay.traced_ms = root.number_of("traced_ms").value_or(0);
  replay.notes = root.texts_of("notes");
  for (const auto& [key, value] : root.text_map_of("settings")) {
    try {
      replay.settings[key] = setting_value(key, value);
    } catch (const BadInput& error) {
      root.at("settings").at(key).fail(error.what());
    }
  }
  const auto ops = root.at("ops").items();
  if (ops.empty() || ops.size() > kMostReplayOps)
    root.at("ops").fail(fmt::format("a replay has from 1 to {} ops", kMostReplayOps));
  std::set<std::string> names;
  for (const auto& node : ops) {
    replay.ops.push_back(read_replay_op(node));
    if (!names.insert(replay.ops.back().name).second)
      node.at("name").fail("another op has this name");
  }
  for (const auto& node : root.items_of("left_out"))
    replay.left_out.push_back({node.text_of("op"), node.at("reason").text(), read_share(node)});
  return replay;
}

Json to_json(const std::vector<LeftOut>& left_out) {
  Json list = Json::array();
  for (const auto& part : left_out) {
    list.push_back(part.op.empty() ? Json::object() : Json{{"op", part.op}});
    list.back().update({{"reason", part.reason}, {"share", round_to_digits(part.share, 3)}});
  }
  return list;
}

void write_replay(const fs::path& file, const Replay& replay) {
  Json ops = Json::array();
  for (const auto& op : replay.ops) {
    ops.push_back({{"name", op.name},
                   {"op", op.op},
                   {"count", op.count},
                   {"share", round_to_digits(op.share, 4)},
                   {"arguments", Json::array()}});
    for (const auto& argument : op.arguments) ops.back()["arguments"].push_back(to_json(argument));
    if (op.is_backward) ops.back()["backward"] = true;
    if (!op.models.empty()) ops.back()["models"] = op.models;
  }
  const Json whole = {{"format", kReplayFormat},
                      {"kind", "replay"},
                      {"traced_on", replay.traced_on},
                      {"traced_ms", round_to_digits(replay.traced_ms, 4)},
                      {"coverage", round_to_digits(replay.coverage(), 4)},
                      {"settings", replay.settings},
                      {"notes", replay.notes},
                      {"left_out", to_json(replay.left_out)},
                      {"ops", ops}};
  Strings members;
  for (const auto& [key, value] : whole.items()) {
    Strings lines;
    for (const auto& item : value.is_array() ? value : Json::array())
      lines.push_back(json_line(item));
    members.push_back(fmt::format(
        "  \"{}\": {}", key,
        lines.empty() ? json_line(value) : "[\n    " + join(lines, ",\n    ") + "\n  ]"));
  }
  write_file_atomically(file, "{\n" + join(members, ",\n") + "\n}\n");
}

Strings describe_left_out(const Replay& replay) {
  constexpr std::size_t kMostNamed = 5;
  Strings reasons;
  for (const auto& part : replay.left_out) add_once(reasons, part.reason);
  Strings lines;
  for (const auto& reason : reasons) {
    double share = 0;
    Strings ops;
    for (const auto& part : replay.left_out) {
      if (part.reason != reason) continue;
      share += part.share;
      if (!part.op.empty() && ops.size() <= kMostNamed)
        ops.push_back(ops.size() < kMostNamed ? part.op : "others");
    }
    lines.push_back(fmt::format("{:.1f}%{}: {}", 100 * share,
                                ops.empty() ? "" : " in " + join(ops, ", "), reason));
  }
  return lines;
}

}  // namespace perfrepro
