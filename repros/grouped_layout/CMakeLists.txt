perfrepro_add_repro(grouped_layout SOURCES repro.cpp LABELS catalogue layout backward DEVICE cuda MIN_TORCH 1.5
                    SUMMARY "a grouped float16 convolution, reported 35 times apart between two layouts")
