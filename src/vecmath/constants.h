/* Written by scripts/fit-polynomials. A pair is a leading part and the rest. */
#pragma once

#include "vecmath/vector.h"

#if REAL_BITS == 64
static const Real ln_2[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static const Real log10_2[] = {0x1.34413509f78p-2, 0x1.fef311f12b358p-46};
static const Real log2_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static const Real log10_e[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
static const Real two_thirds[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
static const Real root_half = 0x1.6a09e667f3bcdp-1;
static const Real tanh_split = 0x1p-1;
static const Real erf_split = 0x1.8p-1;
static const Real erf_end = 0x1.8p+2;
static const Real erfc_at_split = 0x1.27c6d14c5e341p-2;
/* Off by 2^-59.4 of the result. */
static const Real log_series[] = {0x1.5555555555594p-1, 0x1.999999997f73fp-2, 0x1.249249423ac79p-2,
                                  0x1.c71c51d6d7e76p-3, 0x1.746647f14b159p-3, 0x1.39a0eaea502f7p-3,
                                  0x1.2f0ccd19fb262p-3};
/* Off by 2^-73.2 of the result. */
static const Real pow_series[] = {0x1.9999999999995p-2, 0x1.249249249314fp-2, 0x1.c71c71c56473bp-3,
                                  0x1.745d183dd16d9p-3, 0x1.3b13600773d8cp-3, 0x1.11211164a20c1p-3,
                                  0x1.de265659310b6p-4, 0x1.eb74606c0604cp-4};
/* Off by 2^-57.6 of the result. */
static const Real exp_series[] = {
    0x1.000000000000cp-1,  0x1.5555555555514p-3,  0x1.555555554fe0fp-5,  0x1.111111112156ep-7,
    0x1.6c16c1860884dp-10, 0x1.a01a014c90b83p-13, 0x1.a01995a9abe28p-16, 0x1.71ded963e5cccp-19,
    0x1.28b1133cf8ecbp-22, 0x1.adf75510cf10bp-26};
/* Off by 2^-58.3 of the result. */
static const Real tanh_series[] = {
    -0x1.5555555555536p-2, 0x1.111111110e1e3p-3, -0x1.ba1ba1b7025f9p-5, 0x1.664f47b36e55ap-6,
    -0x1.226e161c7d866p-7, 0x1.d6cdf5a1e77aap-9, -0x1.7d4903c05e53p-10, 0x1.31d0d732cade7p-11,
    -0x1.c8d0b6aea5bap-13, 0x1.dc74f3e544951p-15};
/* Off by 2^-56.2 of the result. */
static const Real erf_series[] = {
    0x1.06eba8214db69p-3,  -0x1.812746b037ap-2,    0x1.ce2f21a0437e5p-4,  -0x1.b82ce312abdd6p-6,
    0x1.565bcd103b4c7p-8,  -0x1.c02db378ce3d9p-11, 0x1.f9a2f3fd98931p-14, -0x1.f4cacb9510b1ep-17,
    0x1.b9467d5546382p-20, -0x1.57afc6ef1070fp-23, 0x1.91a7a4fed25cdp-27};
/* Off by 2^-56.7 of the result. */
static const Real erf_tail_series[] = {
    0x1.bf1a8e9b675eep-58, -0x1.1ce96da88095ep+1,  -0x1.9d9eb7a123514p-1, -0x1.b15b51a4b7dffp-5,
    0x1.a056822172fdbp-7,  -0x1.2997877dc571ep-9,  0x1.0fd20b9c59225p-13, 0x1.bc2f763b394f8p-14,
    -0x1.c7a28f85170bp-15, 0x1.e1a36366f82edp-17,  -0x1.814d27c9a70cp-20, -0x1.7afb4be69e124p-21,
    0x1.fbc79e5ac0d5dp-22, -0x1.5e1b19d54f4acp-23, 0x1.4d67509ad333fp-25, -0x1.c52f1cdb10ce9p-28,
    0x1.a6ec0a9728041p-31, -0x1.e6cb7e13cc955p-35, 0x1.045eba2ff96f5p-39};
#else
static const Real ln_2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
static const Real log10_2[] = {0x1.3442p-2F, -0x1.95ec1p-19F};
static const Real log2_e[] = {0x1.715476p+0F, 0x1.4ae0cp-26F};
static const Real log10_e[] = {0x1.bcb7b2p-2F, -0x1.5b235ep-27F};
static const Real two_thirds[] = {0x1.555556p-1F, -0x1.555556p-26F};
static const Real root_half = 0x1.6a09e6p-1F;
static const Real tanh_split = 0x1p-1F;
static const Real erf_split = 0x1.8p-1F;
static const Real erf_end = 0x1p+2F;
static const Real erfc_at_split = 0x1.27c6d2p-2F;
/* Off by 2^-30.2 of the result. */
static const Real log_series[] = {0x1.55557ap-1F, 0x1.995edap-2F, 0x1.31dfeap-2F};
/* Off by 2^-36.7 of the result. */
static const Real pow_series[] = {0x1.999a02p-2F, 0x1.2451d6p-2F, 0x1.dfbc7p-3F};
/* Off by 2^-28.0 of the result. */
static const Real exp_series[] = {0x1.fffff8p-2F, 0x1.55548cp-3F, 0x1.555b8ep-5F, 0x1.123d3ap-7F,
                                  0x1.685eecp-10F};
/* Off by 2^-31.0 of the result. */
static const Real tanh_series[] = {-0x1.55555p-2F, 0x1.110ee2p-3F, -0x1.b9804p-5F, 0x1.5c96b6p-6F,
                                   -0x1.b17576p-8F};
/* Off by 2^-29.2 of the result. */
static const Real erf_series[] = {0x1.06eba8p-3F,  -0x1.81273cp-2F, 0x1.ce2b52p-4F,
                                  -0x1.b7b264p-6F, 0x1.4f774ap-8F,  -0x1.637476p-11F};
/* Off by 2^-29.8 of the result. */
static const Real erf_tail_series[] = {-0x1.2bd9aep-25F, -0x1.1ce97p+1F,  -0x1.9d9e18p-1F,
                                       -0x1.b19aa6p-5F,  0x1.a37794p-7F,  -0x1.3ffbfcp-9F,
                                       0x1.49cb32p-12F,  -0x1.4aa4dep-16F};
#endif
