perfrepro_add_repro(sinh SOURCES sinh.py LABELS finding DEVICE cpu THREADS 1 MIN_TORCH 1.7
                    SUMMARY "sinh on the CPU, against the same from exp")
