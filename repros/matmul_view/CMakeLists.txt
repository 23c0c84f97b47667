perfrepro_add_repro(matmul_view SOURCES repro.cpp LABELS catalogue matmul DEVICE cuda MIN_TORCH 1.7
                    SUMMARY "matmul of a transposed view, which misses the fold into one mm")
