#include <fmt/format.h>

#include "cli/commands.hpp"
#include "report/html.hpp"
#include "report/markdown.hpp"
#include "results/history.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {

int report_command(const Context& context) {
  const Arguments& arguments = context.arguments;
  const std::string ending = lower_case(fs::path(arguments.output).extension().string());
  const bool as_html = ending == ".html" || ending == ".htm";
  if (!as_html && ending != ".md") {
    throw BadInput(
        fmt::format("a report is a .html or a .md file, and '{}' is neither", arguments.output));
  }
  require_writable(arguments.output);

  std::vector<fs::path> places(arguments.operands.begin(), arguments.operands.end());
  if (places.empty() && fs::exists(history_folder())) places = {history_folder()};
  const Archive archive = read_archive(places);
  for (const auto& cause : archive.left_out) progress("left out: " + cause);
  if (archive.size() == 0) {
    throw BadInput(fmt::format("there is no result in {}",
                               arguments.operands.empty() ? "the history yet: try `perfrepro run`"
                                                          : join(arguments.operands, ", ")));
  }
  Overview overview = arrange(archive, context.metric.value_or(Metric::wall));
  if (!archive.left_out.empty())
    overview.headline +=
        fmt::format("; {} left out as unreadable", counted(archive.left_out.size(), "file"));
  write_file_atomically(
      arguments.output,
      as_html ? html_report(overview, context.installation.resources / "common" / "report" / "page")
              : markdown_report(overview));
  print(fmt::format("wrote {}: {}\n", arguments.output, overview.headline));
  return 0;
}

}  // namespace perfrepro
