#pragma once

#include "model/sweep.hpp"
#include "ops/replay/replay.hpp"

namespace perfrepro {

struct CorpusCase {
  /// "file/op", by the names of its replay file and of the op in it.
  std::string name;
  ReplayOp op;
  StringMap settings = {};

  /// "conv2d backward: float64 8x64x28x28, 64x64x3x3".
  [[nodiscard]] std::string title() const;
};

using SweepCorpus = std::vector<CorpusCase>;
using CorpusCases = std::vector<const CorpusCase*>;

/// The files that come with perfrepro. A GPU also gets those whose sizes are too large for a CPU.
std::vector<fs::path> shipped_corpus(const fs::path& resources, bool on_gpu);

/// Reads replay files, and those in folders. A call that several of them make is one case. Throws
/// BadInput.
SweepCorpus read_corpus(const std::vector<fs::path>& places);

/// The cases whose ops match one of the patterns, which may hold `*`; with none, all. A pattern
/// that matches nothing is a BadInput.
CorpusCases select_ops(const SweepCorpus& corpus, const Strings& patterns);

/// An op's cases stay together, so that each shard can group its own findings.
CorpusCases cases_of_shard(const CorpusCases& cases, Shard shard);

/// Changes whenever one of the cases does.
std::string digest_of(const CorpusCases& cases);

}  // namespace perfrepro
