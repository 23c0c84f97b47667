perfrepro_add_repro(odd_linear SOURCES repro.cpp LABELS catalogue matmul DEVICE cuda MIN_TORCH 1.7
                    SUMMARY "a bfloat16 linear layer of odd width, which misses the aligned kernels")
