perfrepro_add_repro(masked_gqa SOURCES repro.cpp LABELS catalogue attention DEVICE cuda MIN_TORCH 2.5
                    SUMMARY "grouped-query attention with a mask, which falls back to the math back end")
