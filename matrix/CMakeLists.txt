_perfrepro_library(matrix . perfrepro_model)
# It only starts programs and waits for them.
target_compile_options(perfrepro_matrix PRIVATE -O0)
