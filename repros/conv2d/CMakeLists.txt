perfrepro_add_repro(conv2d SOURCES repro.cpp LABELS founding conv
                    SUMMARY "a 5x5 convolution, reported slower on CUDA 11.0 than on 10.2")
