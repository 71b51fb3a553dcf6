#pragma once

#include <mutex>

namespace infer::os {

int ProcessId();

/// Changes in the child of each fork(), which has none of its parent's other threads.
unsigned ForkCount();

/// Has `handler` called in the child of each later fork().
void OnForkInChild(void (*handler)());

/// The process-wide mutexes, in the order in which they may be nested.
enum class GlobalLock { kCloning, kRegistry, kConstants, kThreads, kCount };

/// fork() waits until no other thread holds any of these, so no child inherits one locked. They
/// must therefore be held only briefly, and never around a plug-in's code.
std::mutex& ForkSafeMutex(GlobalLock which);

}  // namespace infer::os
