perfrepro_add_repro(cross_map_lrn2d SOURCES repro.cpp LABELS founding lrn backward MIN_TORCH 1.5
                    SUMMARY "CrossMapLRN2d, whose backward pass has been slow on GPUs since 1.3")
