#include "ops/sweep/corpus.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <nlohmann/json.hpp>
#include <set>

#include "ops/trace/op_call.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

std::string call_text(const CorpusCase& one) {
  Json call = {one.op.op, one.op.is_backward, one.settings};
  for (const auto& argument : one.op.arguments) call.push_back(to_json(argument));
  return json_line(call);
}

std::vector<fs::path> replay_files_at(const fs::path& place) {
  if (!fs::is_directory(place)) return {place};
  auto files = filtered(folder_entries(place),
                        [](const fs::path& entry) { return entry.extension() == ".json"; });
  if (files.empty()) throw BadInput(fmt::format("{} holds no .json file", place.string()));
  return files;
}

}  // namespace

std::string CorpusCase::title() const {
  Strings dtypes;
  for_each_tensor(op.arguments, [&](const TensorForm& tensor) { add_once(dtypes, tensor.dtype); });
  std::string inputs = trim(join(dtypes, ", ") + " " + shapes_text(op.arguments));
  if (dtypes.empty()) {
    Strings given;
    for (const auto& argument : op.arguments) {
      if (argument.kind != Argument::Kind::none) given.push_back(json_line(to_json(argument)));
    }
    inputs = join(given, ", ");
  }
  return op.op + (op.is_backward ? " backward" : "") + (inputs.empty() ? "" : ": " + inputs);
}

std::vector<fs::path> shipped_corpus(const fs::path& resources, bool on_gpu) {
  std::vector<fs::path> folders = {resources / "corpus"};
  if (on_gpu) folders.push_back(folders[0] / "gpu");
  return folders;
}

SweepCorpus read_corpus(const std::vector<fs::path>& places) {
  SweepCorpus corpus;
  std::map<std::string, std::size_t> by_call;
  std::set<std::string> stems;
  for (const auto& place : places) {
    for (const auto& file : replay_files_at(place)) {
      const Replay replay = read_replay(file);
      const std::string slug = slugify(file.stem().string());
      std::string stem = slug.empty() ? "1" : slug;
      for (int number = 2; !stems.insert(stem).second; ++number)
        stem = slug + std::to_string(number);
      for (const auto& op : replay.ops) {
        CorpusCase added{stem + "/" + op.name, op, replay.settings};
        const auto [entry, is_new] = by_call.try_emplace(call_text(added), corpus.size());
        if (is_new) corpus.push_back(std::move(added));
        // A trace is of one model, which its file's name is the only word for.
        for (const auto& model : replay.traced_ms > 0 ? Strings{stem} : op.models)
          add_once(corpus[entry->second].op.models, model);
      }
    }
  }
  return corpus;
}

CorpusCases select_ops(const SweepCorpus& corpus, const Strings& patterns) {
  CorpusCases selected;
  std::set<std::string> used;
  std::set<std::string> ops;
  for (const auto& one : corpus) {
    ops.insert(one.op.op);
    bool is_wanted = patterns.empty();
    for (const auto& pattern : patterns) {
      const std::string name = (starts_with(pattern, "aten::") ? "aten::" : "") + one.op.op;
      if (fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
      is_wanted = true;
      used.insert(pattern);
    }
    if (is_wanted) selected.push_back(&one);
  }
  for (const auto& pattern : patterns) {
    if (used.count(pattern) > 0) continue;
    throw BadInput(fmt::format("no case is of the op '{}'; the nearest ops are {}", pattern,
                               join(nearest(pattern, {ops.begin(), ops.end()}, 3), ", ")));
  }
  return selected;
}

CorpusCases cases_of_shard(const CorpusCases& cases, Shard shard) {
  std::map<std::string, std::size_t> counts;
  for (const auto* one : cases) ++counts[one->op.op];
  std::vector<std::pair<std::string, std::size_t>> ops(counts.begin(), counts.end());
  sort_descending(ops, [](const auto& item) { return item.second; });
  // The largest op that is left goes to the shard that has least.
  std::vector<std::size_t> loads(shard.count);
  std::set<std::string> own;
  for (const auto& [op, count] : ops) {
    const auto lightest = std::min_element(loads.begin(), loads.end());
    *lightest += count;
    if (lightest - loads.begin() + 1 == shard.number) own.insert(op);
  }
  return filtered(cases, [&](const auto* one) { return own.count(one->op.op) > 0; });
}

std::string digest_of(const CorpusCases& cases) {
  std::string text;
  for (const auto* one : cases) text += one->name + call_text(*one);
  return short_hash(text);
}

}  // namespace perfrepro
