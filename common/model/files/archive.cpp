#include "model/files/archive.hpp"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>
#include <variant>

#include "model/files/result_file.hpp"
#include "model/files/sweep_json.hpp"
#include "support/errors.hpp"
#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

struct ArchiveFile {
  fs::path path;
  bool was_named = false;
  /// Text is the reason why it could not be read.
  std::variant<std::string, RunResult, Comparison, Bisection, Explanation, Sweep> content = {};
};

void read_content(ArchiveFile& file) {
  try {
    const JsonNode root = load_result_file(file.path);
    const std::string kind = result_kind(root);
    if (kind == "compare") {
      file.content = read_comparison(root);
    } else if (kind == "explain") {
      file.content = read_explanation(root);
    } else if (kind == "reduce") {
      file.content = read_comparison(root.at("comparison"));
    } else if (kind == "sweep") {
      file.content = read_sweep(root);
    } else if (kind == "bisect") {
      file.content = read_bisection(root);
    } else {
      file.content = read_run_result(root);
    }
  } catch (const BadInput& error) {
    file.content = std::string(error.what());
  }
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
  std::stable_sort(results.begin(), results.end(), [](const auto& left, const auto& right) {
    return left.provenance.started < right.provenance.started;
  });
}

template <class Result>
void gather(std::vector<ArchiveFile>& files, std::vector<Result>& results) {
  std::set<std::string> seen;
  for (auto& file : files) {
    Result* result = std::get_if<Result>(&file.content);
    if (result == nullptr) continue;
    const Provenance& made = result->provenance;
    if (seen.insert(fmt::format("{} {} {} {}", made.started, made.seconds, join(made.command, " "),
                                result->summary))
            .second) {
      results.push_back(std::move(*result));
    }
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

Archive read_archive(const std::vector<fs::path>& places) {
  constexpr unsigned kMostReaders = 8;
  Archive archive;
  std::vector<ArchiveFile> files = files_in(places, archive.left_out);
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> readers(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMostReaders));
  for (auto& reader : readers) {
    reader = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < files.size(); index = next++) {
        throw_if_interrupted();
        read_content(files[index]);
      }
    });
  }
  for (auto& reader : readers) reader.get();

  for (const auto& file : files) {
    const std::string* cause = std::get_if<std::string>(&file.content);
    if (cause != nullptr && file.was_named) throw BadInput(*cause);
    if (cause != nullptr) archive.left_out.push_back(*cause);
  }

  gather(files, archive.runs);
  gather(files, archive.comparisons);
  gather(files, archive.bisections);
  gather(files, archive.sweeps);
  std::vector<Explanation> explanations;
  gather(files, explanations);
  add_explanations(archive, std::move(explanations));
  return archive;
}

}  // namespace perfrepro
