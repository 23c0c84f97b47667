perfrepro_add_repro(bfloat16_3d SOURCES repro.cpp LABELS catalogue precision DEVICE cuda MIN_TORCH 1.10
                    SUMMARY "conv3d, reported far slower in bfloat16 than in float32")
