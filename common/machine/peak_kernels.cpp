#include "machine/peak_kernels.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace perfrepro {
namespace {

/// One multiply-add instruction.
struct PeakInstruction {
  const char* precision;
  /// The oldest PTX and architecture that have it, so that old drivers compile it too.
  const char* version;
  const char* target;
  /// The registers of one sum, and how many sums go on side by side.
  int registers;
  int sums;
  /// Of one thread.
  double flops;
  /// `@` stands for the registers of the sum.
  const char* text;
};

constexpr PeakInstruction kFloat32Fma = {
    "float32", "5.0", "sm_50", 1, 32, 2, "fma.rn.f32 @, one, one, @;"};
constexpr PeakInstruction kFloat64Fma = {
    "float64", "5.0", "sm_50", 1, 16, 2, "fma.rn.f64 @, one, one, @;"};
constexpr PeakInstruction kFloat16Wmma = {
    "float16",
    "6.3",
    "sm_70",
    8,
    4,
    2.0 * 16 * 16 * 16 / 32,
    "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {@}, {h,h,h,h,h,h,h,h}, {h,h,h,h,h,h,h,h}, "
    "{@};"};
constexpr PeakInstruction kTf32Mma = {
    "tf32",
    "7.0",
    "sm_80",
    4,
    8,
    2.0 * 16 * 8 * 8 / 32,
    "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {@}, {h,h,h,h}, {h,h}, {@};"};
// Hopper reaches its peak only with the instructions of a whole warp group.
constexpr PeakInstruction kFloat16Wgmma = {
    "float16",
    "8.0",
    "sm_90a",
    128,
    1,
    2.0 * 64 * 256 * 16 / 128,
    "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {@}, tile, tile, adds, 1, 1, 0, 0;"};
constexpr PeakInstruction kTf32Wgmma = {
    "tf32",
    "8.0",
    "sm_90a",
    128,
    1,
    2.0 * 64 * 256 * 8 / 128,
    "wgmma.mma_async.sync.aligned.m64n256k8.f32.tf32.tf32 {@}, tile, tile, adds, 1, 1;"};

/// The operands are made from a parameter and the sums are stored, or the compiler would drop them.
constexpr const char* kPeakKernelText = R"(.version {version}
.target {target}
.address_size 64
.visible .entry spin(.param .u32 loops, .param .u64 output) {{
.shared .align 128 .b8 operands[16384];
.reg .{type} one, s<{registers}>;
.reg .b32 left, h;
.reg .b64 address, tile;
.reg .pred more, adds;
ld.param.u32 left, [loops];
ld.param.u64 address, [output];
shr.u32 h, left, 31;
cvt.rn.{type}.u32 one, h;
setp.ne.u32 adds, left, 0;
mov.u64 tile, operands;
shr.u64 tile, tile, 4;
or.b64 tile, tile, 0x1000080000;
{start}
again:
{body}
sub.u32 left, left, 1;
setp.ne.u32 more, left, 0;
@more bra.uni again;
{finish}
ret;
}}
)";

PeakKernel kernel_of(const PeakInstruction& instruction) {
  constexpr int kUnrolled = 8;
  const char* type = std::string(instruction.precision) == "float64" ? "f64" : "f32";
  const int registers = instruction.registers * instruction.sums;
  Strings start;
  Strings finish;
  std::vector<Strings> sums(instruction.sums);
  for (int index = 0; index < registers; ++index) {
    start.push_back(fmt::format("add.{} s{}, one, {}.0;", type, index, index));
    finish.push_back(fmt::format("st.global.{} [address+{}], s{};", type, 8 * index, index));
    sums[index / instruction.registers].push_back(fmt::format("s{}", index));
  }
  std::string body;
  for (int step = 0; step < kUnrolled; ++step) {
    for (const auto& sum : sums) body += replace_all(instruction.text, "@", join(sum, ",")) + '\n';
  }
  if (starts_with(body, "wgmma")) {
    body = "wgmma.fence.sync.aligned;\n" + body +
           "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;";
  }
  return {instruction.precision, instruction.flops * instruction.sums * kUnrolled,
          fmt::format(fmt::runtime(kPeakKernelText), fmt::arg("version", instruction.version),
                      fmt::arg("target", instruction.target), fmt::arg("type", type),
                      fmt::arg("registers", registers), fmt::arg("start", join(start, "\n")),
                      fmt::arg("body", body), fmt::arg("finish", join(finish, "\n")))};
}

}  // namespace

std::vector<PeakKernel> peak_kernels(const Version& compute_capability) {
  const bool is_hopper = compute_capability == Version("9.0");
  std::vector<PeakKernel> kernels = {kernel_of(kFloat32Fma), kernel_of(kFloat64Fma)};
  if (!(compute_capability < Version("7.0")))
    kernels.push_back(kernel_of(is_hopper ? kFloat16Wgmma : kFloat16Wmma));
  if (!(compute_capability < Version("8.0")))
    kernels.push_back(kernel_of(is_hopper ? kTf32Wgmma : kTf32Mma));
  return kernels;
}

}  // namespace perfrepro
