perfrepro_add_repro(linear_tf32 SOURCES repro.cpp LABELS catalogue matmul precision DEVICE cuda MIN_TORCH 1.7
                    SUMMARY "a float32 Linear, slower since 1.12 turned TF32 off for matmul")
