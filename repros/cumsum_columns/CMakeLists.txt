perfrepro_add_repro(cumsum_columns SOURCES repro.cpp LABELS catalogue reduction DEVICE cuda MIN_TORCH 1.7
                    SUMMARY "cumsum down two columns, which is nearly serial on a GPU")
