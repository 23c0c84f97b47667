_perfrepro_library(matrix . perfrepro_machine perfrepro_results)
