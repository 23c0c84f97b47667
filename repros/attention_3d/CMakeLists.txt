perfrepro_add_repro(attention_3d SOURCES attention_3d.py LABELS finding attention DEVICE cpu THREADS 1 MIN_TORCH 2.3
                    SUMMARY "the backward pass of float16 attention on three dimensions, on the CPU")
