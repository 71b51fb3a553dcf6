#include "infer/synced_memory.hpp"

#include "src/core/storage.hpp"

namespace infer {

SyncedMemory::SyncedMemory(std::size_t size)
    : storage_(std::make_unique<internal::Storage>(size)) {}

SyncedMemory::~SyncedMemory() = default;

const void* SyncedMemory::cpu_data() { return storage_->cpu_data(); }
void* SyncedMemory::mutable_cpu_data() { return storage_->mutable_cpu_data(); }
const void* SyncedMemory::gpu_data() { return storage_->gpu_data(); }
void* SyncedMemory::mutable_gpu_data() { return storage_->mutable_gpu_data(); }
SyncedMemory::Head SyncedMemory::head() const { return storage_->head(); }
std::size_t SyncedMemory::size() const { return storage_->size(); }

}  // namespace infer
