perfrepro_add_repro(resnet50 SOURCES repro.cpp LABELS founding model backward slow MIN_TORCH 1.5
                    SUMMARY "ResNet-50, claimed to train half as fast on 1.12 as on 1.8")
