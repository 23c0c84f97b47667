#include "ops/replay/replay.hpp"

#include <fmt/format.h>

#include <set>

#include "model/settings.hpp"
#include "ops/replay/guard.hpp"
#include "ops/trace/op_call.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

void share_field(Fields& io, double& share) {
  io.always("share", share);
  io.check("share", share >= 0 && share <= 1, "a share is a fraction from 0 to 1");
}

void check_op(const Fields& io, ReplayOp& op) {
  if (starts_with(op.op, "aten::")) op.op.erase(0, std::string_view("aten::").size());
  io.check("name", is_identifier(op.name) && op.name != kSumCase,
           fmt::format("a name is ASCII letters, digits and '_', and not '{}'", kSumCase));
  io.check("count", op.count >= 1, "the count must be 1 or more");
  const bool has_gradient = any_of(tensors_in(op.arguments), needs_gradient);
  io.check("backward", has_gradient || !op.is_backward,
           R"(a backward pass needs a tensor with "requires_grad": true)");
  if (const auto reason = why_refused(op.op, op.arguments))
    io.input().fail(fmt::format("{} is refused: {}", op.op.substr(0, 60), *reason));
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

double Replay::coverage() const { return std::min(sum_of(ops, &ReplayOp::share), 1.0); }

void fields(Fields& io, ReplayOp& op) {
  io.required("name", op.name);
  io.required("op", op.op);
  io.required("count", op.count);
  share_field(io, op.share);
  Json arguments = mapped(op.arguments, [](const Argument& one) { return to_json(one); });
  io.required("arguments", arguments);
  io.optional("backward", op.is_backward);
  io.optional("models", op.models);
  if (!io.reads()) return;
  op.arguments = mapped(io.input().items_of("arguments"), read_argument);
  check_op(io, op);
}

void fields(Fields& io, LeftOut& part) {
  io.digits = 3;
  io.optional("op", part.op);
  io.required("reason", part.reason);
  share_field(io, part.share);
}

void fields(Fields& io, Replay& replay) {
  io.digits = 4;
  io.derived("format", kReplayFormat);
  io.derived("kind", std::string("replay"));
  io.required("traced_on", replay.traced_on);
  io.always("traced_ms", replay.traced_ms);
  io.derived("coverage", replay.coverage());
  io.always("settings", replay.settings);
  io.always("notes", replay.notes);
  io.always("left_out", replay.left_out);
  io.required("ops", replay.ops);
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
  const auto ops = root.at("ops").items();
  if (ops.empty() || ops.size() > kMostReplayOps)
    root.at("ops").fail(fmt::format("a replay has from 1 to {} ops", kMostReplayOps));
  auto replay = read_as<Replay>(root, /*is_strict=*/true);
  root.at("traced_on").choice("device", {"cpu", "cuda"});
  for (auto& [key, value] : replay.settings) {
    try {
      value = setting_value(key, value);
    } catch (const BadInput& error) {
      root.at("settings").at(key).fail(error.what());
    }
  }
  std::set<std::string> names;
  for (const auto& op : ops) {
    if (!names.insert(op.at("name").text()).second) op.at("name").fail("another op has this name");
  }
  return replay;
}

void write_replay(const fs::path& file, const Replay& replay) {
  const Json whole = to_json(replay);
  Strings members;
  for (const auto& [key, value] : whole.items()) {
    const Strings lines = value.is_array() ? mapped(value, json_line) : Strings{};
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
