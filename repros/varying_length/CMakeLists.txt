perfrepro_add_repro(varying_length SOURCES repro.cpp LABELS catalogue shapes DEVICE cpu THREADS 1
                    SUMMARY "conv_transpose1d with a new length at each call, slow on the CPU since 2.4")
