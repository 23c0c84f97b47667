perfrepro_add_repro(attention_5d SOURCES repro.cpp LABELS catalogue attention DEVICE cpu THREADS 1 MIN_TORCH 2.0
                    SUMMARY "attention on 5-D bfloat16 inputs, reported slower on the CPU since 2.5")
