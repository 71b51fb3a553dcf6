#pragma once

/// Marks a part of Caffe's interface that infer omits. Using it is a compile error that gives the
/// reason, or a warning if the compiler lacks the attribute `unavailable`.
#if __has_attribute(unavailable)
#define INFER_LEFT_OUT(reason) __attribute__((unavailable("infer leaves this out: " reason)))
#else
#define INFER_LEFT_OUT(reason) __attribute__((deprecated("infer leaves this out: " reason)))
#endif
