perfrepro_add_repro(cudnn_attention SOURCES repro.cpp LABELS catalogue attention DEVICE cuda MIN_TORCH 2.3
                    SUMMARY "causal attention on the cuDNN back end, slower with cuDNN 9.14 than with 9.19")
