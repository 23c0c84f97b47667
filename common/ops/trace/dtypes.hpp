#pragma once

#include <array>
#include <string_view>

namespace perfrepro {

struct Dtype {
  /// As Python, LibTorch and PyTorch's profiler name it.
  std::string_view name;
  std::string_view in_libtorch;
  std::string_view in_traces;
  int bytes;
  bool is_floating;
};

constexpr std::array<Dtype, 21> kDtypes = {{
    {"float32", "Float", "float", 4, true},
    {"float64", "Double", "double", 8, true},
    {"float16", "Half", "c10::Half", 2, true},
    {"bfloat16", "BFloat16", "c10::BFloat16", 2, true},
    {"float8_e4m3fn", "Float8_e4m3fn", "c10::Float8_e4m3fn", 1, true},
    {"float8_e5m2", "Float8_e5m2", "c10::Float8_e5m2", 1, true},
    {"float8_e4m3fnuz", "Float8_e4m3fnuz", "c10::Float8_e4m3fnuz", 1, true},
    {"float8_e5m2fnuz", "Float8_e5m2fnuz", "c10::Float8_e5m2fnuz", 1, true},
    {"float4_e2m1fn_x2", "Float4_e2m1fn_x2", "c10::Float4_e2m1fn_x2", 1, true},
    {"complex32", "ComplexHalf", "c10::complex<c10::Half>", 4, true},
    {"complex64", "ComplexFloat", "c10::complex<float>", 8, true},
    {"complex128", "ComplexDouble", "c10::complex<double>", 16, true},
    {"int64", "Long", "long int", 8, false},
    {"int32", "Int", "int", 4, false},
    {"int16", "Short", "short int", 2, false},
    {"int8", "Char", "signed char", 1, false},
    {"uint8", "Byte", "unsigned char", 1, false},
    {"uint16", "UInt16", "short unsigned int", 2, false},
    {"uint32", "UInt32", "unsigned int", 4, false},
    {"uint64", "UInt64", "long unsigned int", 8, false},
    {"bool", "Bool", "bool", 1, false},
}};

/// By any of its names. Null if there is none.
inline const Dtype* find_dtype(std::string_view name) {
  // Builds made with Clang spell these without the "int".
  if (name == "long" || name == "long long") name = "int64";
  if (name == "short") name = "int16";
  if (name == "unsigned short") name = "uint16";
  for (const Dtype& dtype : kDtypes) {
    if (name == dtype.name || name == dtype.in_libtorch || name == dtype.in_traces) return &dtype;
  }
  return nullptr;
}

}  // namespace perfrepro
