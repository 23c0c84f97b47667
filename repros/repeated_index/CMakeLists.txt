perfrepro_add_repro(repeated_index SOURCES repro.cpp LABELS catalogue indexing DEVICE cuda MIN_TORCH 1.7
                    SUMMARY "the backward pass of x[:, index], where the index repeats itself")
