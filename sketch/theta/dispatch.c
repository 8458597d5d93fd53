#include "sketch/theta/kernels.h"

extern const SketchKernels sketch_kernels_avx2, sketch_kernels_baseline;

const SketchKernels *const *sketch_kernels_usable(void)
{
#ifdef __x86_64__
    static const SketchKernels *const all[] = {&sketch_kernels_avx2, &sketch_kernels_baseline, NULL};
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return all + 1;
#else
    static const SketchKernels *const all[] = {&sketch_kernels_baseline, NULL};
#endif
    return all;
}
