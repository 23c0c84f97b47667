#include "report/run_table.hpp"

#include <fmt/format.h>

#include "model/files/threshold_store.hpp"
#include "model/stack_text.hpp"
#include "report/terminal.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

std::string peaks_line(const Peaks& peaks) {
  const auto flops = [&](const char* precision) {
    const double rate = peaks.flops_per_second.at(precision);
    return rate >= 1e12 ? format_number(rate / 1e12) + " TFLOP/s"
                        : format_number(rate / 1e9) + " GFLOP/s";
  };
  Strings parts;
  for (const char* precision : {"float32", "tf32", "float16"}) {
    const bool is_measured = peaks.threads == 0 || parts.empty();
    if (is_measured && peaks.flops_per_second.count(precision) > 0)
      parts.push_back(fmt::format("{} in {}", flops(precision), precision));
  }
  parts.push_back(format_number(peaks.bytes_per_second / 1e9) + " GB/s");
  return "peaks of this machine: " + join(parts, ", ") + '\n';
}

std::string catches_cell(const LimitResult& limit) {
  return limit.catches() > 1 ? format_ratio(limit.catches()) : "-";
}

std::string limit_cell(const LimitResult& limit) {
  const std::string metric = limit.metric == Metric::wall ? "" : name_of(limit.metric) + " ";
  if (limit.relative_to.empty()) return metric + limit.format(limit.limit);
  return fmt::format("{}{} (is {})", metric, limit.format(limit.limit),
                     limit.format(limit.measured.estimate));
}

const char* kind_of(const LimitResult& limit) {
  if (limit.roofline_ms) return "roofline";
  if (!limit.relative_to.empty()) return "ratio";
  return limit.source == kLocalBaseline ? "baseline" : "recorded";
}

}  // namespace

std::string limit_in_full(const LimitResult& limit) {
  return fmt::format("{} ({}{})", limit_cell(limit), kind_of(limit),
                     limit.catches() > 1 ? ", catches " + catches_cell(limit) : "");
}

std::string peak_cell(const RunCase& judged) {
  if (!judged.share_of_peak) return "-";
  const double percent = 100 * *judged.share_of_peak;
  return percent < 0.95 ? "<1%" : fmt::format("{:.0f}%", percent);
}

Strings run_headings(const Environment& loaded, bool is_short) {
  const Strings others = {loaded.on_gpu() ? ">device" : ">CPU time", ">first call", ">memory"};
  return Strings{"case", ">wall"} + (is_short ? Strings{} : others) +
         Strings{">calls", ">of peak", ">limit", "kind", ">catches", "verdict"};
}

Strings run_row(const RunCase& judged, bool is_short) {
  Strings row = {judged.name()};
  for (const Metric metric : kMetrics) {
    if (!is_short || metric == Metric::wall) row.push_back(figure_cell(judged.measurement, metric));
  }
  row += {calls_cell(judged.measurement), peak_cell(judged)};
  const LimitResult* limit = judged.limits.empty() ? nullptr : &judged.limits.front();
  row += limit != nullptr ? Strings{limit_cell(*limit), kind_of(*limit), catches_cell(*limit)}
                          : Strings(3, "-");
  return row + Strings{name_of(judged.verdict)};
}

void RunTable::make_room_for(const std::string& case_name) {
  name_width_ = std::max(name_width_, case_name.size());
}

std::string RunTable::new_lines(const RunResult& result) {
  const Environment& loaded = result.measured.environment;
  std::string text;
  if (shown_ == result.cases.size() && shown_ > 0) return text;
  if (shown_ == 0)
    text = fmt::format("{}: {}\n", shown_name(result.measured.stack), loaded.headline());
  if (result.peaks && std::exchange(shows_peaks_, false)) text += peaks_line(*result.peaks);

  Block table{"", run_headings(loaded, is_short_)};
  for (const auto& judged : result.cases) make_room_for(judged.name());
  while (shown_ < result.cases.size())
    table.rows.push_back(run_row(result.cases[shown_++], is_short_));
  const std::string lines =
      is_short_ ? terminal_table(table, {name_width_, 7, 5, 7, 16, 8}) : terminal_table(table);
  if (text.empty() && headed_width_ == name_width_) return lines.substr(lines.find('\n') + 1);
  headed_width_ = name_width_;
  return text + '\n' + lines;
}

}  // namespace perfrepro
