perfrepro_add_repro(elu SOURCES elu.py LABELS finding DEVICE cpu THREADS 1 MIN_TORCH 1.7
                    SUMMARY "ELU on the CPU, against the same from exp")
