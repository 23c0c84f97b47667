perfrepro_add_repro(attention_lengths SOURCES repro.cpp LABELS catalogue attention shapes DEVICE cuda MIN_TORCH 2.3
                    SUMMARY "attention with a new length at each call, which cuDNN plans anew")
