perfrepro_add_repro(conv_transpose2d SOURCES repro.cpp LABELS founding conv
                    SUMMARY "a transposed convolution, reported 17 times slower on 1.9 than on 1.2")
