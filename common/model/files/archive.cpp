#include "model/files/archive.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>
#include <utility>
#include <variant>

#include "model/files/result_file.hpp"
#include "model/files/sweep_json.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

/// A run or a comparison of which only the digests were kept.
struct Digested {
  std::vector<SideDigest> sides;
  /// Hashes of the result, and of each verdict in it that a later one may supersede.
  std::size_t identity = 0;
  std::vector<std::size_t> subjects = {};
};

struct ArchiveFile {
  fs::path path;
  bool was_named = false;
  /// Text is the reason why it could not be read.
  std::variant<std::monostate, std::string, Digested, RunResult, Comparison, Bisection, Explanation,
               Sweep>
      content = {};
};

template <class Result>
std::string identity_of(const Result& result) {
  const Provenance& made = result.provenance;
  return fmt::format("{} {} {} {}", made.started, made.seconds, join(made.command, " "),
                     result.summary);
}

std::string place_of(const MeasuredStack& measured) {
  return measured.stack + '\n' + measured.environment.fact(Fact::hardware) + '\n';
}

/// An error or an interrupted run does not supersede the last figures.
std::string subject_of(const Measurement& measurement, const StringMap& files, Metric metric) {
  const char* state = measurement.fault            ? "failed"
                      : measurement.figure(metric) ? "measured"
                                                   : "open";
  return join({measurement.name, lookup(files, workload_of(measurement.name)), state}, "\n");
}

Digested digested(const RunResult& result, Metric metric) {
  const std::hash<std::string> hash;
  Digested kept{{}, hash(identity_of(result))};
  const auto add = [&](const RunResult& part) {
    kept.sides.push_back(std::move(digests_of(part, metric)[0]));
    for (const auto& judged : part.cases)
      kept.subjects.push_back(hash(place_of(part.measured) +
                                   subject_of(judged.measurement, part.workload_files, metric)));
  };
  if (all_of(result.cases, [](const auto& judged) { return judged.own_facts.empty(); })) {
    add(result);
  } else {
    for (const auto& part : result.split_by_threads()) add(part);
  }
  return kept;
}

Digested digested(const Comparison& comparison, Metric metric) {
  const std::hash<std::string> hash;
  Digested kept{digests_of(comparison, metric), hash(identity_of(comparison))};
  const std::string place =
      fmt::format("{}{}{} {}", place_of(comparison.base), place_of(comparison.candidate),
                  comparison.provenance.interrupted, comparison.side_by_side);
  for (const auto& compared : comparison.cases) {
    kept.subjects.push_back(
        hash(place + subject_of(compared.base, comparison.files_of_base(), metric) +
             subject_of(compared.candidate, comparison.workload_files, metric)));
  }
  return kept;
}

void read_content(ArchiveFile& file, std::optional<Metric> followed) {
  const auto keep = [&](auto result) {
    if (followed && !result.cases.empty()) {
      file.content = digested(result, *followed);
    } else {
      file.content = std::move(result);
    }
  };
  try {
    const JsonNode root = load_result_file(file.path);
    const std::string kind = result_kind(root);
    if (kind == "compare") {
      keep(read_as<Comparison>(root));
    } else if (kind == "explain") {
      file.content = read_as<Explanation>(root);
    } else if (kind == "reduce") {
      keep(read_as<Comparison>(root.at("comparison")));
    } else if (kind == "sweep") {
      file.content = read_as<Sweep>(root);
    } else if (kind == "bisect") {
      file.content = read_as<Bisection>(root);
    } else if (kind != "history") {
      keep(read_as<RunResult>(root));
    }
  } catch (const BadInput& error) {
    file.content = std::string(error.what());
  }
}

void read_in_parallel(const std::vector<ArchiveFile*>& files, std::optional<Metric> followed) {
  constexpr unsigned kMostReaders = 8;
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> readers(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders));
  for (auto& reader : readers) {
    reader = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < files.size(); index = next++) {
        throw_if_interrupted();
        read_content(*files[index], followed);
      }
    });
  }
  for (auto& reader : readers) reader.get();
}

/// Moves the digests of superseded results to the archive, and returns the files of the others.
std::vector<ArchiveFile*> latest_among(std::vector<ArchiveFile*> files, Archive& archive) {
  const auto is_whole = [](const ArchiveFile* file) {
    return !std::holds_alternative<Digested>(file->content);
  };
  remove_where(files, is_whole);
  const auto started = [](const ArchiveFile* file) -> const std::string& {
    return std::get<Digested>(file->content).sides.at(0).provenance.started;
  };
  sort_by(files, started);
  std::set<std::size_t> results;
  std::set<std::size_t> subjects;
  std::vector<ArchiveFile*> latest;
  std::reverse(files.begin(), files.end());
  for (ArchiveFile* file : files) {
    auto& kept = std::get<Digested>(file->content);
    if (!results.insert(kept.identity).second) continue;
    const std::size_t known = subjects.size();
    subjects.insert(kept.subjects.begin(), kept.subjects.end());
    if (subjects.size() > known) {
      latest.push_back(file);
    } else {
      archive.superseded.push_back(std::move(kept.sides));
    }
  }
  std::reverse(archive.superseded.begin(), archive.superseded.end());
  return latest;
}

/// Follows links. Each folder is entered once, so a loop of links ends.
void find_files_below(const fs::path& folder, std::set<fs::path>& entered,
                      std::vector<ArchiveFile>& files, Strings& left_out) {
  std::error_code error;
  if (!entered.insert(fs::canonical(folder, error)).second) return;
  std::set<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    entries.insert(entry->path());
  if (error)
    left_out.push_back(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  for (const auto& entry : entries) {
    const fs::file_status status = fs::status(entry, error);
    if (error) {
      left_out.push_back(fmt::format("cannot follow {}: {}", entry.string(), error.message()));
    } else if (fs::is_directory(status)) {
      find_files_below(entry, entered, files, left_out);
    } else if (entry.extension() == ".json" && !fs::is_regular_file(status)) {
      left_out.push_back(fmt::format("{} is not a regular file", entry.string()));
    } else if (entry.extension() == ".json") {
      files.push_back({entry});
    }
  }
}

std::vector<ArchiveFile> files_in(const std::vector<fs::path>& places, Strings& left_out) {
  std::vector<ArchiveFile> files;
  std::set<fs::path> entered;
  for (const auto& place : places) {
    std::error_code reported_by_reading;
    if (fs::is_directory(place, reported_by_reading)) {
      find_files_below(place, entered, files, left_out);
    } else {
      files.push_back({place, true});
    }
  }
  return files;
}

template <class Result>
void sort_by_age(std::vector<Result>& results) {
  sort_by(results, [](const auto& item) { return item.provenance.started; });
}

template <class Result>
void gather(std::vector<ArchiveFile>& files, std::vector<Result>& results) {
  std::set<std::string> seen;
  for (auto& file : files) {
    Result* result = std::get_if<Result>(&file.content);
    if (result == nullptr) continue;
    if (seen.insert(identity_of(*result)).second) results.push_back(std::move(*result));
  }
  sort_by_age(results);
}

void add_explanations(Archive& archive, std::vector<Explanation> explanations) {
  std::set<std::string> stacks_with_runs;
  for (const auto& run : archive.runs) stacks_with_runs.insert(run.measured.stack);
  for (auto& explanation : explanations) {
    if (explanation.comparison) archive.comparisons.push_back(*explanation.comparison);
    if (explanation.run && stacks_with_runs.insert(explanation.subject().stack).second)
      archive.runs.push_back(*explanation.run);
    archive.explanations.push_back(std::move(explanation));
  }
  sort_by_age(archive.comparisons);
  sort_by_age(archive.runs);
}

}  // namespace

void Archive::add(const Explanation& explanation) { add_explanations(*this, {explanation}); }

Archive read_archive(const std::vector<fs::path>& places, std::optional<Metric> followed) {
  Archive archive;
  std::vector<ArchiveFile> files = files_in(places, archive.left_out);
  std::vector<ArchiveFile*> regular;
  std::vector<ArchiveFile*> pipes;
  for (auto& file : files) {
    std::error_code reported_by_reading;
    (fs::is_regular_file(file.path, reported_by_reading) ? regular : pipes).push_back(&file);
  }
  // These can be read only once.
  read_in_parallel(pipes, std::nullopt);
  read_in_parallel(regular, followed);
  read_in_parallel(latest_among(regular, archive), std::nullopt);

  for (const auto& file : files) {
    const std::string* cause = std::get_if<std::string>(&file.content);
    if (cause != nullptr && file.was_named) throw BadInput(*cause);
    if (cause != nullptr) archive.left_out.push_back(*cause);
  }

  gather(files, archive.runs);
  for (const auto& run : std::exchange(archive.runs, {})) {
    for (auto& part : run.split_by_threads()) archive.runs.push_back(std::move(part));
  }
  gather(files, archive.comparisons);
  gather(files, archive.bisections);
  gather(files, archive.sweeps);
  std::vector<Explanation> explanations;
  gather(files, explanations);
  add_explanations(archive, std::move(explanations));
  return archive;
}

}  // namespace perfrepro
