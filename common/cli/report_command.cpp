#include <fmt/format.h>

#include "cli/commands.hpp"
#include "model/files/result_file.hpp"
#include "report/html.hpp"
#include "report/markdown.hpp"
#include "report/sweep_reports.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

struct ReportArguments {
  ArchiveOptions archive;
  std::string output;

  void declare(OptionList& list) {
    archive.declare(list);
    list.output("-o,--output", output, "A .html or a .md file", /*is_required=*/true);
  }
};

std::string ending_of(const fs::path& file) { return lower_case(file.extension().string()); }

int report_command(const CommandLine& typed, const ReportArguments& arguments) {
  const Context context(typed, arguments.archive.project);
  require_report_file(arguments.output);
  const Archive archive = archive_of(arguments.archive);
  if (const Strings& places = arguments.archive.places; archive.size() == 0) {
    throw BadInput(
        fmt::format("there is no result in {}",
                    places.empty() ? "the history yet: try `perfrepro run`" : join(places, ", ")));
  }
  write_report(context, archive, arguments.archive, arguments.output);
  return 0;
}

Metric followed_metric(const ArchiveOptions& options) {
  return options.metric.empty() ? Metric::wall : parse_name<Metric>("metric", options.metric);
}

}  // namespace

Archive archive_of(const ArchiveOptions& options) {
  std::vector<fs::path> places(options.places.begin(), options.places.end());
  if (places.empty() && fs::exists(history_folder())) places = {history_folder()};
  Archive archive = read_archive(places, followed_metric(options));
  for (const auto& cause : archive.left_out) progress("left out: " + cause);
  return archive;
}

fs::path acceptances_file(const Context& context, const ArchiveOptions& options) {
  return acceptances_file(options.thresholds.empty() ? context.installation.thresholds
                                                     : fs::path(options.thresholds));
}

Overview overview_of(const Context& context, const Archive& archive,
                     const ArchiveOptions& options) {
  const auto& percent = options.tolerance_percent;
  return arrange(archive, followed_metric(options),
                 {read_acceptances(acceptances_file(context, options)),
                  percent ? std::optional(*percent / 100) : std::nullopt});
}

void require_report_file(const std::string& file) {
  if (!contains(Strings{".html", ".htm", ".md"}, ending_of(file)))
    throw BadInput(fmt::format("a report is a .html or a .md file, and '{}' is neither", file));
}

void write_report(const Context& context, const Archive& archive, const ArchiveOptions& options,
                  const std::string& file) {
  const bool is_markdown = ending_of(file) == ".md";
  if (archive.size() == archive.sweeps.size() && !archive.sweeps.empty()) {
    const Sweep& sweep = archive.sweeps.back();
    write_file_atomically(
        file, is_markdown ? markdown_report(sweep) : html_report(sweep, page_folder(context)));
    const char* which = archive.size() > 1 ? ", of the latest sweep alone" : "";
    return print(fmt::format("wrote {}{}: {}\n", file, which, sweep.summary));
  }
  Overview overview = overview_of(context, archive, options);
  if (!archive.left_out.empty())
    overview.headline +=
        fmt::format("; {} left out as unreadable", counted(archive.left_out.size(), "file"));
  for (const auto& sweep : archive.sweeps)
    overview.headline += "; a sweep, which has a report of its own: " + sweep.summary;
  write_file_atomically(
      file, is_markdown ? markdown_report(overview) : html_report(overview, page_folder(context)));
  print(fmt::format("wrote {}: {}\n", file, overview.headline));
}

fs::path page_folder(const Context& context) {
  return context.installation.resources / "common" / "report" / "page";
}

Subcommand report_subcommand() {
  return subcommand("report", "Write results as one HTML or Markdown file", report_command);
}

}  // namespace perfrepro
