perfrepro_add_repro(conv_transpose1d SOURCES repro.cpp LABELS conv DEVICE cpu THREADS 1
                    SUMMARY "an inverse STFT as a transposed convolution, slow on the CPU in 2.2 and 2.3")
